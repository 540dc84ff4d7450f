# yaml-language-server: $schema=../schema/config.json
# For the Terraform EKS module's managed node groups, whose tags reach neither
# their group nor their nodes. Cluster Autoscaler can then scale from zero.
version: 1
tagGroups: true
inherit: [Team, "k8s.io/cluster-autoscaler/node-template/*"]
overwrite: [Team] # a new value on the node group reaches nodes that already run
rules:
  - when: {nodegroup: gpu}
    groupTags:
      k8s.io/cluster-autoscaler/enabled: "true"
      "k8s.io/cluster-autoscaler/{cluster}": owned
