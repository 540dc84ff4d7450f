package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/deploy"
)

const (
	deployAgain   = `run "clustertag init --config FILE" and "sam deploy", or apply the module again`
	queueVariable = "CLUSTERTAG_PARTS_QUEUE_URL"
)

// Deployment is the functions of one stack, and the configuration that they should have.
type Deployment struct {
	SDK        aws.Config
	Stack      string
	Config     *config.Config // from the file, variables and flags of this run
	ConfigFile string         // may be empty
}

// variables are those of a deployed function.
type variables map[string]string

// function is a deployed function.
type function struct {
	name, arn string
	variables variables
}

// Check checks the tagger's start, mode and configuration, the worker, and the queues of both.
func (d Deployment) Check(ctx context.Context) []Check {
	tagger, err := d.readFunction(ctx, d.Stack+"-tagger")
	if isMissing(err) {
		return []Check{{"function", Unknown, "there is no function " + tagger.name + " in this account and region",
			"for a member account, run doctor in the hub too; for another name, give --stack"}}
	} else if err != nil {
		return []Check{failedRead("function", "lambda:GetFunctionConfiguration", err)}
	}
	checks := append(d.checkTagger(ctx, tagger), d.checkQueue(ctx, "event queue", tagger, ""))

	worker, err := d.readFunction(ctx, d.Stack+"-worker")
	switch {
	case isMissing(err):
		return append(checks, Check{"worker", Failed, "there is no function " + worker.name + ", so nothing is swept", deployAgain})
	case err != nil:
		return append(checks, failedRead("worker", "lambda:GetFunctionConfiguration", err))
	case !maps.Equal(tagger.variables.settings(), worker.variables.settings()):
		checks = append(checks, Check{"worker", Failed, worker.name + " has other settings than " + tagger.name, deployAgain})
	default:
		checks = append(checks, Check{Name: "worker", Status: OK, Message: worker.name + " has the tagger's settings"})
	}
	return append(checks, d.checkQueue(ctx, "sweep queue", worker, path.Base(cmp.Or(tagger.variables[queueVariable], "none"))))
}

// checkTagger checks the start first. The variables only name a configuration, and the start shows that the layer has it.
func (d Deployment) checkTagger(ctx context.Context, tagger function) []Check {
	start := d.checkStart(ctx, tagger)
	if start.Status == Failed {
		return []Check{start}
	}
	deployed, configuration := d.checkConfiguration(tagger.variables)
	if start.Status != OK && configuration.Status == OK {
		configuration = Check{configuration.Name, Unknown, "the function's variables agree with this run, but only its start shows that its layer does", start.Fix}
	}
	return []Check{start, checkMode(tagger.variables, deployed), configuration}
}

func isMissing(err error) bool {
	_, is := errors.AsType[*lambdatypes.ResourceNotFoundException](err)
	return is
}

func (d Deployment) readFunction(ctx context.Context, name string) (function, error) {
	f := function{name: name}
	out, err := lambda.NewFromConfig(d.SDK).GetFunctionConfiguration(ctx, &lambda.GetFunctionConfigurationInput{FunctionName: &name})
	if err != nil {
		return f, err
	}
	f.arn = aws.ToString(out.FunctionArn)
	if out.Environment == nil {
		return f, nil
	}
	if out.Environment.Error != nil {
		return f, errors.New("its variables are not readable: " + aws.ToString(out.Environment.Error.ErrorCode))
	}
	f.variables = out.Environment.Variables
	return f, nil
}

// settings returns the variables that the tagger and the worker share.
func (v variables) settings() variables {
	shared := maps.Clone(v)
	maps.DeleteFunc(shared, func(name, value string) bool {
		return name == queueVariable || value == "" || !strings.HasPrefix(name, "CLUSTERTAG_")
	})
	return shared
}

// checkMode says whether the function writes. deployed is nil if its configuration is not known.
func checkMode(env variables, deployed *config.Config) Check {
	const name = "dry run"
	switch {
	case strings.EqualFold(env["CLUSTERTAG_DRY_RUN"], "true"):
		return Check{name, Warning, "the function is in dry run, and writes nothing", `to let it write, deploy it with the parameter DryRun=false`}
	case deployed == nil:
		return Check{name, Unknown, "the parameter DryRun is off, but the deployed file may have dryRun: true", "give that file with --config"}
	case deployed.DryRun:
		return Check{name, Warning, "the function is in dry run, and writes nothing", "to let it write, take dryRun out of the file, and deploy again"}
	}
	return Check{Name: name, Status: OK, Message: "off: the function writes tags"}
}

// checkConfiguration compares the function's configuration with this run's. It also returns the function's configuration, if that is known.
func (d Deployment) checkConfiguration(env variables) (*config.Config, Check) {
	const name = "configuration"
	given := deploy.NoFile
	if d.ConfigFile != "" {
		var err error
		given, err = deploy.OpenFile(d.ConfigFile)
		if err != nil {
			return nil, Check{Name: name, Status: Unknown, Message: err.Error()}
		}
	}
	digest, isLayer := strings.CutSuffix(path.Base(env["CLUSTERTAG_CONFIG"]), config.LayerExtension)
	switch {
	case !isLayer:
		return nil, Check{name, Unknown, "the function has no configuration in a layer to compare", deployAgain}
	case digest != given.Digest() && d.ConfigFile == "":
		return nil, Check{name, Unknown, "the function has a configuration file, and this run has none to compare", "give it with --config"}
	case digest != given.Digest():
		return nil, Check{name, Failed, "the function does not have " + d.ConfigFile + " as it is now, with its tables", deployAgain}
	}
	deployed, err := config.Load(config.Sources{File: d.ConfigFile, Getenv: func(name string) string { return env[name] }})
	if err != nil {
		return nil, Check{name, Failed, "the function cannot start: " + err.Error(), deployAgain}
	}
	if differing := differingSettings(&deployed, d.Config); len(differing) > 0 {
		return &deployed, Check{name, Warning, "the function has another value than this run for " + strings.Join(differing, ", "),
			"a parameter of the stack, or a flag of this run, overrides the file; empty it if that is not meant"}
	}
	return &deployed, Check{Name: name, Status: OK, Message: "the function has " + cmp.Or(d.ConfigFile, "no file, and the settings of this run")}
}

// differingSettings leaves out the dry run, which has a check of its own, and the role, as the command assumes another.
func differingSettings(a, b *config.Config) (names []string) {
	for field, value := range reflect.ValueOf(*a).Fields() {
		other := reflect.ValueOf(*b).FieldByIndex(field.Index)
		if field.Name != "DryRun" && field.Name != "RoleName" && !reflect.DeepEqual(value.Interface(), other.Interface()) {
			names = append(names, strings.ToLower(field.Name[:1])+field.Name[1:])
		}
	}
	return names
}

// checkQueue checks that a queue triggers the function, and that it exists. If queueName is empty, any queue will do.
func (d Deployment) checkQueue(ctx context.Context, name string, f function, queueName string) Check {
	out, err := lambda.NewFromConfig(d.SDK).ListEventSourceMappings(ctx, &lambda.ListEventSourceMappingsInput{FunctionName: &f.arn})
	if err != nil {
		return failedRead(name, "lambda:ListEventSourceMappings", err)
	}
	queueOf := func(m lambdatypes.EventSourceMappingConfiguration) string {
		arn := aws.ToString(m.EventSourceArn)
		return arn[strings.LastIndexByte(arn, ':')+1:]
	}
	i := slices.IndexFunc(out.EventSourceMappings, func(m lambdatypes.EventSourceMappingConfiguration) bool {
		return aws.ToString(m.State) == "Enabled" && (queueName == "" || queueOf(m) == queueName)
	})
	if i < 0 {
		return Check{name, Failed, "no enabled trigger takes its messages to " + f.name, "enable the function's trigger, or " + deployAgain}
	}
	queueName = queueOf(out.EventSourceMappings[i])
	client := sqs.NewFromConfig(d.SDK)
	found, err := client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &queueName})
	if _, isGone := errors.AsType[*sqstypes.QueueDoesNotExist](err); isGone {
		return Check{name, Failed, "the queue " + queueName + " does not exist, or these credentials may not see it", deployAgain}
	} else if err != nil {
		return failedRead(name, "sqs:GetQueueUrl", err)
	}
	waiting, err := messagesIn(ctx, client, aws.ToString(found.QueueUrl))
	if err != nil {
		return failedRead(name, "sqs:GetQueueAttributes", err)
	}
	return Check{Name: name, Status: OK, Message: fmt.Sprintf("it triggers %s; messages waiting: %s", f.name, waiting)}
}

// messagesIn returns the number of messages that wait in a queue.
func messagesIn(ctx context.Context, client *sqs.Client, url string) (string, error) {
	const count = sqstypes.QueueAttributeNameApproximateNumberOfMessages
	out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: []sqstypes.QueueAttributeName{count}})
	if err != nil {
		return "", err
	}
	return out.Attributes[string(count)], nil
}
