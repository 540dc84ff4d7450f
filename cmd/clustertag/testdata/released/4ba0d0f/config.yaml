version: 1
volumes: launched
resources: [persistent-volumes, snapshots, load-balancers, addresses]
costTags:
  CostCenter:
    aliases: [cost-center]
  Team:
    aliases: [team]
    values: [data, ml, platform, web]
    rename: {Data: data}
inheritFrom: [cluster]
tables:
  - file: centres.csv
    match: {account: Account, cluster: Cluster, namespace: Namespace}
    labels: {CostCenter: Cost centre, Team: Team}
externalManagedTags: [CostCenter, Team]
