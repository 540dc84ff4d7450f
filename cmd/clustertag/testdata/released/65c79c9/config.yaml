version: 1
volumes: launched
resources: [persistent-volumes, snapshots, load-balancers, network-interfaces, addresses, security-groups]
inheritFrom: [cluster, account]
inherit: [CostCenter, Team]
overwrite: [Team]
externalManagedTags: [CostCenter, Team, Namespace]
tagGroups: true
cloudLabels:
  Namespace: "{namespace}"
rules:
  - when: {cluster: staging}
    cloudLabels: {Team: platform}
