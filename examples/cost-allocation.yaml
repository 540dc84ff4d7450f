# yaml-language-server: $schema=../schema/config.json
# Bill every node and disk to a cluster and a cost centre. A value that the
# instance or its group already has beats the ones here.
version: 1
volumes: launched
costTags: [Cluster, CostCenter]
cloudLabels:
  Cluster: "{cluster}"
rules:
  - when: {cluster: "prod*"}
    cloudLabels: {CostCenter: "0012"}
  - cloudLabels: {CostCenter: "0040"}
