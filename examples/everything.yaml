# yaml-language-server: $schema=../schema/config.json
# Label all that a cluster creates, from the tags of its EKS cluster and its account.
version: 1
volumes: launched
resources: [persistent-volumes, snapshots, load-balancers, network-interfaces, addresses, security-groups]
inheritFrom: [cluster, account] # account needs the management account or a delegated administrator
costTags: [CostCenter, Team]
cloudLabels:
  Namespace: "{namespace}" # only on what has one
# Give the AWS Load Balancer Controller the same list: clustertag keys --format load-balancer-controller
externalManagedTags: [CostCenter, Team, Namespace]
