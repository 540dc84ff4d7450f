# yaml-language-server: $schema=../schema/config.json
# Take cost centres from finance's spreadsheet, and teams from the tags that are there already.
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
  - file: finance.csv
    match: {account: Account ID, cluster: Cluster, namespace: Namespace}
    labels: {CostCenter: Cost centre, Team: Team}
# Give the AWS Load Balancer Controller the same list: clustertag keys --format load-balancer-controller
externalManagedTags: [CostCenter, Team]
