$schema: config.json
version: 1
dryRun: false
volumes: launched
legacyTag: never
clusters: "prod-*"
excludeAccounts: [012345678901]
roleName: tagger
defaultName: true
cloudLabels: {Cluster: "{cluster}", CostCenter: 0012}
rules:
  - when: {cluster: [prod-eu], role: node, group: nodes, nodegroup: pool, account: "1*", region: "eu-*"}
    cloudLabels: {Tier: "{role}"}
    groupTags: {Pool: general}
  - when: {role: master, tags: {Zone: "a*"}}
    cloudLabels: {Tier: control}
inherit: [Team]
overwrite: [Team]
adopt:
  - {when: {group: old}, cluster: prod-eu, ownership: owned}
tagGroups: true
tagFleets: true
groupTags: {Schedule: day}
propagate: [CostCenter]
