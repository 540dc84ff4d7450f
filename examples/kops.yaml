# yaml-language-server: $schema=../schema/config.json
# As kops's cloudLabels, on every node and its volumes. A global label beats a role's.
version: 1
cloudLabels:
  Owner: platform
rules:
  - when: {role: control-plane}
    cloudLabels: {Tier: control}
  - when: {role: node}
    cloudLabels: {Tier: worker}
