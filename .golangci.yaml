version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        pure:
          files: ["**/pkg/plan/*.go", "!$test"]
          deny:
            - {pkg: github.com/aws, desc: the rules know no SDK}
            - {pkg: os, desc: the rules know no environment}
            - {pkg: log, desc: the rules do not log}
            - {pkg: time, desc: the rules know no clock}
        calls:
          files: ["**/cmd/**", "**/functions/**", "**/pkg/handler/**", "**/pkg/tagger/**", "!$test"]
          deny:
            - {pkg: github.com/aws/aws-sdk-go-v2/service/ec2, desc: only pkg/cloud calls it}
            - {pkg: github.com/aws/aws-sdk-go-v2/service/autoscaling, desc: only pkg/cloud calls it}
            - {pkg: github.com/aws/aws-sdk-go-v2/service/eks, desc: only pkg/cloud calls it}
            - {pkg: github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing, desc: only pkg/cloud calls it}
            - {pkg: github.com/aws/aws-sdk-go-v2/service/sts, desc: only pkg/cloud calls it}
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
