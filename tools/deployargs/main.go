// Deployargs checks a run of "make deploy" or "make deploy-members", and prints the arguments
// for "sam deploy", quoted for a shell. Its own arguments, after "--", are the words of PARAMS.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	sdkconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/pflag"

	"github.com/clustertag/clustertag/internal/deploy"
	"github.com/clustertag/clustertag/internal/safe"
	"github.com/clustertag/clustertag/pkg/cloud"
)

func main() {
	build := deploy.Build{Getenv: os.Getenv, Warn: func(warning string) { say("warning: " + warning) }}
	flag.StringVar(&build.Path, "config", "", "the configuration file")
	flag.BoolVar(&build.Members, "members", false, "deploy infra/stackset.yaml")
	stack := flag.String("stack", "", "the stack's name")
	flag.Parse()
	args, err := arguments(build, *stack, flag.Args())
	if err != nil {
		say("error: " + err.Error())
		os.Exit(1)
	}
	for _, arg := range args {
		fmt.Print(safe.ShellWord(arg), " ")
	}
}

func say(message string) { fmt.Fprintln(os.Stderr, "clustertag: "+safe.Text(message)) }

func arguments(build deploy.Build, stack string, words []string) ([]string, error) {
	// SAM's own flags, such as --region, may follow the parameters.
	var samFlags []string
	if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") }); i >= 0 {
		words, samFlags = words[:i], words[i:]
	}
	var parameterFiles []string
	for _, word := range words {
		if strings.HasPrefix(word, "file://") {
			build.Warn("the parameters in " + word + " are not checked")
			parameterFiles = append(parameterFiles, word)
		} else {
			build.Words = append(build.Words, word)
		}
	}
	switch found, err := readStack(stack, samFlags); {
	case err == nil:
		build.Kept = found.Parameters
	case !errors.Is(err, deploy.ErrNoStack):
		build.Warn("the parameters that the stack keeps were not checked: " + err.Error())
	}
	values, err := build.Values()
	if err != nil {
		return nil, err
	}
	overrides, err := deploy.Overrides(values)
	return slices.Concat([]string{"--parameter-overrides"}, overrides, parameterFiles, samFlags), err
}

func readStack(name string, samFlags []string) (*deploy.Stack, error) {
	f := pflag.NewFlagSet("sam", pflag.ContinueOnError)
	f.ParseErrorsAllowlist.UnknownFlags = true
	f.SetOutput(io.Discard)
	f.StringVar(&name, "stack-name", name, "")
	region, profile := f.String("region", "", ""), f.String("profile", "", "")
	if err := f.Parse(samFlags); err != nil {
		return nil, err
	}
	sdk, err := cloud.LoadConfig(context.Background(), sdkconfig.WithRegion(*region), sdkconfig.WithSharedConfigProfile(*profile))
	if err != nil {
		return nil, err
	}
	return deploy.ReadStack(context.Background(), sdk, name)
}
