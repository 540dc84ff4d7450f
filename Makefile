# CONFIG is the configuration file to deploy.
CONFIG ?= $(or $(CLUSTERTAG_CONFIG),$(wildcard clustertag.yaml))
STACK   = clustertag
ARCH    = arm64
# PARAMS are further template parameters, such as DryRun=false.
PARAMS  =
BUNDLE  = build/bundle
# STAGING is where the functions are built before they go into the bundle.
STAGING = build/functions

# As in a release. One value for all builds lets the tests, the linter and the functions share the compiled SDK.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath
TOOLS     := $(CURDIR)/.tools/bin
TEMPLATES := template.yaml $(wildcard infra/*.yaml)
# Calls the entry point, because the launcher in conda-forge's package names a module that is not there.
CFN_LINT  := $(TOOLS)/python -c 'from cfnlint.runner import main; main()'
FUNCTIONS := tagger sweeper
DEMO_SWEEP := build/clustertag sweep --config examples/everything.yaml --cluster analytics --yes
DEMO_TEAM  := --clusters prod.example.com,search-2025 --resources persistent-volumes --cloud-labels Team=

# Only a deployment may use real credentials or reach AWS.
OFFLINE := env -u AWS_PROFILE -u AWS_SESSION_TOKEN AWS_EC2_METADATA_DISABLED=true \
	AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing AWS_ENDPOINT_URL=http://127.0.0.1:9

.PHONY: build demo test race lint e2e e2e-slow e2e-others peers bench fuzz vulncheck generate docs package bundle deploy deploy-members release clean \
	build-TaggerFunction build-WorkerFunction build-SweeperFunction

build:
	go build -o build/clustertag ./cmd/clustertag

demo:
	@echo "Building the command. The first build takes a few minutes."
	@go build -o build/clustertag ./cmd/clustertag
	@printf '\n== 1. Tag the nodes of a sample account, from their launch events\n\n'
	@$(OFFLINE) build/clustertag replay events/*.json --state events/account --yes --state-out build/demo.json
	@printf '\n== 2. Put cost tags on all that the cluster "analytics" has created\n\n'
	@$(OFFLINE) $(DEMO_SWEEP) --state build/demo.json --state-out build/labelled.json
	@printf '\n== 3. Do step 2 again, which writes nothing\n\n'
	@$(OFFLINE) $(DEMO_SWEEP) --state build/labelled.json --detailed-exitcode
	@printf '\n== 4. Give two other clusters the team "web"\n\n'
	@$(OFFLINE) build/clustertag sweep $(DEMO_TEAM)web --state build/labelled.json --yes --state-out build/web.json
	@printf '\n== 5. Change that team to "shop". The values that clustertag wrote follow\n\n'
	@$(OFFLINE) build/clustertag sweep $(DEMO_TEAM)shop --state build/web.json --yes --state-out build/shop.json
	@printf '\n== 6. The team that a person gave to a disk stays\n\n'
	@$(OFFLINE) build/clustertag explain vol-0f6e5d4c3b2a10010 $(DEMO_TEAM)shop --state build/shop.json
	@printf '\n== 7. Report what is still billed to no one\n\n'
	@$(OFFLINE) build/clustertag coverage --config examples/everything.yaml --state build/labelled.json --output html >build/coverage.html
	@echo "The page is $(CURDIR)/build/coverage.html. To go on, read docs/guide.md."

test:
	$(OFFLINE) go test ./...

# The packages whose tests run jobs, reads and writes side by side. The detector makes a test about five times as slow, so the longest are left out.
LONG_TESTS := OneRunWritesAll|AllThatAPartialDenial|AWideDenialKeeps|FiveThousandNames|NoEventIsLost|LateThings|EveryFormatGives|AStepAllocates

race:
	$(OFFLINE) CGO_ENABLED=1 go test -race -skip '$(LONG_TESTS)' ./cmd/clustertag ./pkg/tagger ./pkg/handler ./pkg/cloud ./pkg/doctor

lint: .tools/installed
	@unformatted=$$(gofmt -l cmd e2e events functions infra internal peers pkg tools) && \
		{ test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }; }
	go vet -tags e2e,peers ./...
	$(TOOLS)/golangci-lint run --build-tags e2e,peers ./...
	$(OFFLINE) $(CFN_LINT) $(TEMPLATES)
	$(OFFLINE) $(TOOLS)/python scripts/translate.py template.yaml
	TF_CLI_CONFIG_FILE=.tools/tofurc $(TOOLS)/tofu fmt -check -diff -recursive infra/terraform e2e/testdata

# One test waits for minutes while the AWS provider polls its queues, so it runs beside the others, with a moto of its own.
SLOW_TEST := TestTheModuleAppliesStaysAndIsDestroyed
# The tests call make themselves, which must not inherit -j2.
E2E_TEST  := $(OFFLINE) MAKEFLAGS= CLUSTERTAG_TOOLS=$(TOOLS) go test -tags e2e -count=1 -timeout 20m -v

e2e: .tools/installed
	go test -tags e2e -c -o /dev/null ./e2e
	$(MAKE) -j2 e2e-slow e2e-others

e2e-slow:
	$(E2E_TEST) -run $(SLOW_TEST) ./e2e

e2e-others:
	$(E2E_TEST) -skip $(SLOW_TEST) ./e2e
	$(E2E_TEST) -run Terraform ./infra

.tools/installed: scripts/install-tools.sh
	sh scripts/install-tools.sh .tools
	touch $@

# Compares our model of kops's teardown with kops's own code. The first build of that takes minutes.
peers: .tools/installed
	go vet -C peers ./...
	cd peers && $(TOOLS)/golangci-lint run ./...
	go build -C peers -o ../build/peers/ ./kops
	$(OFFLINE) CLUSTERTAG_TOOLS=$(TOOLS) CLUSTERTAG_KOPS=$(CURDIR)/build/peers/kops go test -tags e2e,peers -count=1 -timeout 20m -v -run KopsDeletes ./e2e

# CUSTODIAN names Cloud Custodian's command, to measure it too.
bench:
	$(OFFLINE) go run ./tools/bench -custodian "$(CUSTODIAN)"

FUZZTIME ?= 1m
fuzz:
	$(OFFLINE) sh scripts/fuzz.sh $(FUZZTIME)

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...

generate:
	go run ./tools/templates

docs:
	$(OFFLINE) go test ./cmd/clustertag -run TestReference -update

# $(call function,NAME,FOLDER) builds a function.
define function
	mkdir -p "$(2)"
	GOOS=linux GOARCH=$(ARCH) go build -tags lambda.norpc -ldflags "-s -w" -o "$(2)/bootstrap" ./functions/$(1)

endef

# "sam build" calls these.
build-TaggerFunction build-WorkerFunction:
	$(call function,tagger,$(or $(ARTIFACTS_DIR),build/tagger))

build-SweeperFunction:
	$(call function,sweeper,$(or $(ARTIFACTS_DIR),build/sweeper))

# Functions from these zips would run without CONFIG, and so without its limits, such as "clusters".
package:
	@test -z "$(CONFIG)" || { echo 'The zips cannot hold $(CONFIG). Run "make package CONFIG=", and see docs/upgrading.md.' >&2; exit 1; }
	rm -rf $(addprefix build/,$(FUNCTIONS))
	$(foreach f,$(FUNCTIONS),$(call function,$(f),build/$(f)))
	$(foreach f,$(FUNCTIONS),go run ./tools/zipdir build/$(f) build/$(f).zip &&) true

bundle:
	rm -rf "$(STAGING)"
	$(MAKE) build-TaggerFunction ARTIFACTS_DIR=$(STAGING)/tagger
	$(MAKE) build-SweeperFunction ARTIFACTS_DIR=$(STAGING)/sweeper
	sh scripts/bundle.sh $(STAGING) $(ARCH) "$(BUNDLE)"

# Each starts from a new bundle and the deployed stack, so nothing of an earlier run counts.
deploy deploy-members: build
	rm -rf build/$@
	$(MAKE) bundle BUNDLE=build/$@
	bash scripts/deploy.sh "$(CURDIR)/build/clustertag" build/$@ $@ $(STACK) "$(abspath $(CONFIG))" $(PARAMS)

# Builds every archive into dist/, and publishes nothing.
release:
	goreleaser release --snapshot --clean

clean:
	rm -rf build dist .aws-sam
