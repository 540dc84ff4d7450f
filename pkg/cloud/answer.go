package cloud

import (
	"errors"
	"regexp"
	"slices"

	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/writer"
)

// answerOf tells the writer how a call for the ids ended. miss is the result to give if a resource is not found.
func answerOf(err error, ids []string, miss writer.Result) writer.Answer {
	a := writer.Answer{Result: writer.Refused, Err: err, Named: namedIn(err, ids)}
	switch {
	case err == nil:
		a.Result = writer.Accepted
	case isTransient(err):
		a.Result = writer.Failed
	case classify(err) == resource.NotFound:
		a.Result = miss
	}
	return a
}

var (
	// principalARN matches the caller, a role or a policy. The session of an instance's role has the instance's id as its name.
	principalARN = regexp.MustCompile(`arn:[a-z-]+:(sts|iam)::\S+`)
	word         = regexp.MustCompile(`[\pL\pN-]+`)
)

// namedIn returns those of the ids that an error is about.
func namedIn(err error, ids []string) (named []string) {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return nil
	}
	words := word.FindAllString(principalARN.ReplaceAllString(api.ErrorMessage(), ""), -1)
	slices.Sort(words)
	for _, id := range ids {
		if _, found := slices.BinarySearch(words, id); found {
			named = append(named, id)
		}
	}
	return named
}
