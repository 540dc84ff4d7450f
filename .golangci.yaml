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
        # The order of the map in CONTRIBUTING.md. Of this module's packages, each may import only those that it lists.
        base:
          files: ["**/pkg/resource/*.go", "**/pkg/text/*.go", "!$test"]
          list-mode: lax
          deny: &ours [{pkg: github.com/clustertag/clustertag, desc: it is out of the order of the map in CONTRIBUTING.md}]
        above-base:
          files: ["**/pkg/config/*.go", "**/pkg/event/*.go", "**/pkg/report/*.go", "**/pkg/cloud/*.go", "**/pkg/state/*.go", "!$test"]
          list-mode: lax
          allow: [&resource github.com/clustertag/clustertag/pkg/resource, &text github.com/clustertag/clustertag/pkg/text]
          deny: *ours
        plan:
          files: ["**/pkg/plan/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, &config github.com/clustertag/clustertag/pkg/config]
          deny: *ours
        writer:
          files: ["**/pkg/writer/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, &report github.com/clustertag/clustertag/pkg/report]
          deny: *ours
        input:
          files: ["**/pkg/input/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, &event github.com/clustertag/clustertag/pkg/event, *report]
          deny: *ours
        history:
          files: ["**/pkg/history/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, *report]
          deny: *ours
        deploy:
          files: ["**/pkg/deploy/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, *config]
          deny: *ours
        tagger:
          files: ["**/pkg/tagger/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, *config, *event, *report, &cloud github.com/clustertag/clustertag/pkg/cloud, &plan github.com/clustertag/clustertag/pkg/plan, &writer github.com/clustertag/clustertag/pkg/writer]
          deny: *ours
        handler:
          files: ["**/pkg/handler/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, *config, *event, *report, *cloud, &tagger github.com/clustertag/clustertag/pkg/tagger]
          deny: *ours
        coverage:
          files: ["**/pkg/coverage/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, *config, *report, *cloud, *plan, &deploy github.com/clustertag/clustertag/pkg/deploy, *tagger]
          deny: *ours
        doctor:
          files: ["**/pkg/doctor/*.go", "!$test"]
          list-mode: lax
          allow: [*resource, *text, *config, *event, *cloud, *deploy]
          deny: *ours
        functions:
          files: ["**/functions/**", "!$test"]
          list-mode: lax
          allow: [*resource, *config, *cloud, *tagger, github.com/clustertag/clustertag/pkg/handler]
          deny: *ours
        no-sdk:
          files: ["**/pkg/resource/*.go", "**/pkg/writer/*.go", "!$test"]
          deny:
            - {pkg: github.com/aws/aws-sdk-go-v2/service, desc: it calls no service}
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
