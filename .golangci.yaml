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
          files: ["**/pkg/plan/*.go", "**/pkg/tags/*.go", "!$test"]
          deny:
            - {pkg: github.com/aws, desc: the rules know no SDK}
            - {pkg: os, desc: the rules know no environment}
            - {pkg: log, desc: the rules do not log}
            - {pkg: time, desc: the rules know no clock}
        writer:
          files: ["**/internal/writer/*.go", "!$test"]
          deny:
            - {pkg: github.com/aws, desc: the writer knows no SDK}
            - {pkg: github.com/clustertag/clustertag/pkg/cloud, desc: the writer is given its calls}
            - {pkg: math/rand, desc: the same run gives the same result}
        helpers:
          files: ["**/internal/awsid/*.go", "**/internal/files/*.go", "**/internal/glob/*.go", "**/internal/layer/*.go", "**/internal/org/*.go", "**/internal/overlap/*.go", "**/internal/safe/*.go", "**/internal/spelling/*.go", "!$test"]
          deny:
            - {pkg: github.com/clustertag, desc: a helper imports nothing of ours}
        kinds:
          files: ["**/internal/kind/*.go", "!$test"]
          deny:
            - {pkg: github.com/clustertag/clustertag/pkg, desc: the table of kinds is below every package in pkg}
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
