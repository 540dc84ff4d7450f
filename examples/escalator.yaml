# yaml-language-server: $schema=../schema/config.json
# As Escalator's resource tagging: mark groups and fleets, and their nodes.
version: 1
tagGroups: true
tagFleets: true
cloudLabels:
  k8s.io/atlassian-escalator/enabled: "true"
  ScaledBy: escalator
propagate: [ScaledBy]
