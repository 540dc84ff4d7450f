package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clustertag/clustertag/pkg/config"
	"github.com/clustertag/clustertag/pkg/history"
	"github.com/clustertag/clustertag/pkg/report"
	"github.com/clustertag/clustertag/pkg/resource"
	"github.com/clustertag/clustertag/pkg/tagger"
	"github.com/clustertag/clustertag/pkg/text"
)

const defaultStack = "clustertag"

type historyFlags struct {
	sweepFlags
	stack, since string
	logs         []string
}

func (a *app) historyCommand() *cobra.Command {
	var flags historyFlags
	cmd := &cobra.Command{
		Use:   "history [ID...]",
		Short: "Say which launches the function saw, or what it did to a resource",
		Long: `Read the function's log, and change nothing.

Without an ID, compare the log with the clusters' instances that were launched in
that time: how many the function saw, how long their tags took, and which it never saw.

With IDs, tell what happened to each: the event, the decision, and each write,
refusal and retry. That works for a node that is gone. An ID is an id or ARN, the
name of an Auto Scaling group, or a node's provider id.`,
		Example: `  clustertag history
  clustertag history --organization --role-name Audit --all-regions --since 7d
  clustertag history i-0a1b2c3d4e5f60001 --log function.log`,
		Annotations: usesFlags("config clusters exclude-accounts", accountFlags),
		RunE: func(cmd *cobra.Command, ids []string) error {
			if len(ids) > 0 {
				err := a.passOverFlags(cmd, "history with an ID", strings.Fields(
					"config clusters cluster exclude-accounts role-name state state-out deny accounts organization regions all-regions")...)
				if err != nil {
					return err
				}
				return a.historyOfResources(cmd.Context(), flags, ids)
			}
			return a.historyOfLaunches(cmd.Context(), flags)
		},
	}
	flags.addFlags(cmd)
	cmd.Flags().StringVar(&flags.stack, "stack", defaultStack, "read the log of the deployment of this `NAME`")
	cmd.Flags().StringVar(&flags.since, "since", "", "go back this `TIME`, such as 90m, 6h or 7d (default 24h, and with --log all of it)")
	cmd.Flags().StringArrayVar(&flags.logs, "log", nil, "read this `FILE`, folder or - in place of CloudWatch Logs; repeatable")
	cmd.MarkFlagsMutuallyExclusive("stack", "log")
	a.addOutputFlag(cmd)
	return cmd
}

// parseSince reads a duration, which may also be in days.
func parseSince(text string) (time.Duration, error) {
	const longestRetentionInDays = 3653
	since, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days int
		days, err = strconv.Atoi(number)
		since = time.Duration(max(min(days, longestRetentionInDays), 0)) * 24 * time.Hour
	}
	if err != nil || since <= 0 {
		return 0, fmt.Errorf("--since: want a time such as 90m, 6h or 7d, got %.40q", text)
	}
	return since, nil
}

// period is the time that history is about.
type period struct{ from, until time.Time }

// readLog reads the files of --log, or else the stack's log group. region may be empty.
func (a *app) readLog(ctx context.Context, flags historyFlags, region string) (*history.Log, period, error) {
	since, err := parseSince(cmp.Or(flags.since, "24h"))
	if err != nil {
		return nil, period{}, err
	}
	log, now := history.NewLog(), time.Now()
	p := period{now.Add(-since), now}
	if len(flags.logs) > 0 {
		return log, a.readLogFiles(ctx, flags, log, p), nil
	}
	if !stackName.MatchString(flags.stack) {
		return nil, p, fmt.Errorf("--stack: %.60q is not the name of a stack", flags.stack)
	}
	sdk, err := a.loadSDK(ctx, region, a.profile)
	if err != nil {
		return nil, p, err
	}
	if sdk.Region == "" {
		return nil, p, errNoRegion
	}
	defer a.hideProgress()
	a.showProgress("reading the log")
	return log, p, log.ReadCloudWatch(ctx, sdk, "/aws/lambda/"+flags.stack+"-tagger", p.from, func(lines int) {
		a.showProgress("reading the log: " + text.Count(lines, "line"))
	})
}

// readLogFiles returns the period that the files are about. It ends when the last of them was saved.
func (a *app) readLogFiles(ctx context.Context, flags historyFlags, log *history.Log, p period) period {
	if flags.since != "" {
		log.Since = p.from
	}
	gaps := a.reader().Log(ctx, flags.logs, log.Add)
	log.Gaps = append(log.Gaps, gaps...)
	if first := log.FirstLine(); flags.since == "" && !first.IsZero() && first.Before(p.from) {
		p.from = first.Add(-history.Grace)
	}
	var saved []time.Time
	for _, path := range flags.logs {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return p
		}
		saved = append(saved, info.ModTime())
	}
	p.until = slices.MaxFunc(saved, time.Time.Compare)
	return p
}

func (a *app) historyOfResources(ctx context.Context, flags historyFlags, args []string) error {
	var ids []string
	for _, arg := range args {
		ref, _, err := resource.ParseName(arg)
		if err != nil {
			return err
		}
		if node, isNode := resource.ParseNodeName(arg); isNode {
			ref.ID = node.InstanceID
		}
		if ref.ID == "" {
			return fmt.Errorf("the log has no nodes' names; give the instance id or the provider id of %.100q", arg)
		}
		ids = append(ids, ref.ID)
	}
	if err := a.checkRegionFlag(); err != nil {
		return err
	}
	log, _, err := a.readLog(ctx, flags, a.region)
	if err != nil {
		return err
	}
	told := resourceHistories{Version: report.Version, Notes: log.Notes()}
	for _, id := range ids {
		told.Resources = append(told.Resources, log.Resource(id))
	}
	if a.output == "json" {
		return a.printJSON(told)
	}
	return told.writeText(a.stdout, log.Begins())
}

func (a *app) historyOfLaunches(ctx context.Context, flags historyFlags) error {
	if slices.Contains(a.states, "-") && slices.Contains(flags.logs, "-") {
		return errors.New("standard input (-) can be the state or the log, but not both")
	}
	conn, err := a.connect(ctx, flags.logs...)
	if err != nil {
		return err
	}
	places, err := a.placesToSweep(ctx, conn, flags.sweepFlags)
	if err != nil {
		return err
	}
	log, p, err := a.readLog(ctx, flags, conn.region)
	if err != nil {
		return err
	}
	members, unread := a.clusterInstances(ctx, conn, places, flags.sweepFlags)
	a.recordResult(conn, &unread)
	told := launchHistory{Version: report.Version, From: p.from.UTC().Truncate(time.Second), Notes: log.Notes(), Findings: unread.Findings}
	told.Launches = log.Launches(members, p.from, p.until)
	told.Causes = log.Causes(told.Launches)
	if a.output == "json" {
		return a.printJSON(told)
	}
	return told.writeText(a.stdout)
}

// clusterInstances returns the instances that are members of clusters, and a report of what could not be read.
func (a *app) clusterInstances(ctx context.Context, conn *connection, places []resource.Place, flags sweepFlags) (members []*resource.Resource, unread report.Report) {
	cfg := conn.tagger.Config
	conn.tagger.Config = config.Config{Clusters: cfg.Clusters, ExcludeAccounts: cfg.ExcludeAccounts, Adopt: cfg.Adopt}
	unread = report.New(false)
	a.readAll(ctx, conn, places, flags, func(r tagger.Reading) []string {
		unread.Findings = append(unread.Findings, r.Findings()...)
		for _, d := range r.Plan.Decisions {
			if d.Kind == resource.Instance && d.Cluster != "" {
				members = append(members, r.Inventory.Get(d.Ref))
			}
		}
		return r.Plan.Clusters
	})
	unread.Findings = slices.DeleteFunc(unread.Findings, func(f report.Finding) bool { return f.Code != resource.Denied && f.Code != resource.Failed })
	return members, unread
}
