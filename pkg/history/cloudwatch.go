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
			if _, err := l.AddLine("", []byte(aws.ToString(e.Message))); err != nil {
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
	return l.findBeginning(ctx, client, group, from)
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

// findBeginning sets Begins to the latest of a time, the group's creation and the end of its retention. If the
// group cannot be described, the log begins with its first line.
func (l *Log) findBeginning(ctx context.Context, client *cloudwatchlogs.Client, group string, from time.Time) error {
	out, err := client.DescribeLogGroups(ctx, &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: &group})
	if err != nil || len(out.LogGroups) == 0 {
		l.beginningUnread = true
		return ctx.Err()
	}
	described := out.LogGroups[0] // the list is sorted by name
	l.Begins = latest(from, time.UnixMilli(aws.ToInt64(described.CreationTime)))
	if days := aws.ToInt32(described.RetentionInDays); days > 0 {
		l.Begins = latest(l.Begins, time.Now().AddDate(0, 0, -int(days)))
	}
	return nil
}
