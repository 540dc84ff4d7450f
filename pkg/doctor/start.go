package doctor

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
)

// checkStart invokes the function with a batch of no messages, for which it reads and writes nothing.
func (d Deployment) checkStart(ctx context.Context, f function) Check {
	const name = "start"
	out, err := lambda.NewFromConfig(d.SDK).Invoke(ctx, &lambda.InvokeInput{FunctionName: &f.name, Payload: []byte(`{"Records": []}`), LogType: types.LogTypeTail})
	switch {
	case err != nil:
		return failedRead(name, "lambda:InvokeFunction", err)
	case out.FunctionError != nil:
		cause := cmp.Or(loggedError(aws.ToString(out.LogResult)), string(out.Payload))
		return Check{name, Failed, f.name + " does not start, so nothing is tagged: " + cause, deployAgain}
	}
	return Check{Name: name, Status: OK, Message: f.name + " starts"}
}

// loggedError returns the first error in the end of an invocation's log, which is in base64. It is empty if there is none to read.
func loggedError(tail string) string {
	log, err := base64.StdEncoding.DecodeString(tail)
	if err != nil {
		return ""
	}
	for line := range strings.Lines(string(log)) {
		var entry struct{ Error string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Error != "" { // Lambda's own lines need not be JSON
			return entry.Error
		}
	}
	return ""
}
