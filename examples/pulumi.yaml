# yaml-language-server: $schema=../schema/config.json
# As Pulumi's EKS package: a node without a Name becomes <cluster>-worker.
version: 1
defaultName: true
