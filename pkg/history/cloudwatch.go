package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/aws/smithy-go"

	"github.com/clustertag/clustertag/pkg/report"
)

// ReadCloudWatch adds the lines of a log group, from a time on. progress gets the number of lines so far.
func (l *Log) ReadCloudWatch(ctx context.Context, sdk aws.Config, group string, from time.Time, progress func(lines int)) error {
	client := cloudwatchlogs.NewFromConfig(sdk)
	in := &cloudwatchlogs.FilterLogEventsInput{LogGroupName: &group, StartTime: aws.Int64(from.UnixMilli())}
	pages := cloudwatchlogs.NewFilterLogEventsPaginator(client, in, func(o *cloudwatchlogs.FilterLogEventsPaginatorOptions) { o.StopOnDuplicateToken = true })
	var lines, unreadable int
	var token string
	for pages.HasMorePages() && len(l.Gaps) == 0 {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return readError(group, sdk.Region, lines, err)
		}
		for _, e := range page.Events {
			line, err := report.ParseLine([]byte(aws.ToString(e.Message)))
			if err == nil {
				l.Add(line)
			} else if !errors.Is(err, report.ErrNotLine) {
				unreadable++
			}
		}
		lines, token = lines+len(page.Events), aws.ToString(page.NextToken)
		progress(lines)
	}
	if token != "" && len(l.Gaps) == 0 {
		l.Gaps = append(l.Gaps, "CloudWatch Logs gave the same page twice")
	}
	if unreadable > 0 {
		l.Gaps = append(l.Gaps, fmt.Sprintf("%d of its lines could not be read", unreadable))
	}
	return nil
}

func readError(group, region string, lines int, err error) error {
	_, isMissing := errors.AsType[*types.ResourceNotFoundException](err)
	api, answered := errors.AsType[smithy.APIError](err)
	switch {
	case isMissing:
		return fmt.Errorf("the log group %s is missing in %s; give the hub's --stack, --region and --profile", group, region)
	case answered && api.ErrorCode() == "AccessDeniedException":
		return fmt.Errorf("logs:FilterLogEvents is denied on the log group %s; grant it, or give the log with --log", group)
	case lines > 0:
		return fmt.Errorf("the log group %s was cut short after %d lines: %w", group, lines, err)
	}
	return fmt.Errorf("cannot read the log group %s: %w", group, err)
}
