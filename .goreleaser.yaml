version: 2
project_name: clustertag

before:
  hooks: [rm -rf build/release-bundle, make bundle BUNDLE=build/release-bundle]

builds:
  - id: command
    main: ./cmd/clustertag
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
  - &function
    id: tagger
    main: ./functions/tagger
    binary: bootstrap
    env: [CGO_ENABLED=0]
    goos: [linux]
    goarch: [arm64]
    tags: [lambda.norpc]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{.CommitTimestamp}}"
  - <<: *function
    id: sweeper
    main: ./functions/sweeper

archives:
  - id: command
    ids: [command]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, docs/*, examples/*, schema/*]
  - id: bundle
    meta: true
    formats: [zip]
    name_template: "clustertag-bundle_{{.Version}}"
    files: [{src: build/release-bundle, dst: .}]
  # These three are for those who put a deployment together themselves.
  - id: tagger
    ids: [tagger]
    formats: [zip]
    name_template: "clustertag-tagger_{{.Version}}"
    files: [LICENSE]
  - id: sweeper
    ids: [sweeper]
    formats: [zip]
    name_template: "clustertag-sweeper_{{.Version}}"
    files: [LICENSE]
  - id: templates
    meta: true
    formats: [zip]
    name_template: "clustertag-templates_{{.Version}}"
    files: [LICENSE, template.yaml, infra/*.yaml]

checksum:
  name_template: checksums.txt
