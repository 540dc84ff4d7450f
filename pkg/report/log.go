package report

import (
	"context"
	"log/slog"
	"strconv"
)

// Log writes a line for each change that was written or planned, and one for
// each cause of findings. The lines of written changes are what "undo" reads.
func (r *Report) Log(ctx context.Context, log *slog.Logger) {
	for _, c := range r.Changes {
		message, ok := map[Status]string{Written: "tagged", Planned: "would tag"}[c.Status]
		if !ok {
			continue // its finding says why
		}
		attrs := []slog.Attr{
			slog.Int("version", Version), slog.String("account", c.Account), slog.String("region", c.Region),
			slog.String("resource", c.Resource), slog.String("type", string(c.Type)), slog.String("cluster", c.Cluster),
			slog.Any("tags", c.Tags), slog.String("reason", c.Reason), slog.String("status", string(c.Status)),
		}
		if len(c.Previous) > 0 {
			attrs = append(attrs, slog.Any("previous", c.Previous))
		}
		if len(c.Propagate) > 0 {
			attrs = append(attrs, slog.Any("propagate", c.Propagate))
		}
		log.LogAttrs(ctx, slog.LevelInfo, message, attrs...)
	}
	for _, c := range groupByCause(r.Findings) {
		level := slog.LevelInfo
		if c.Code.Undone() {
			level = slog.LevelWarn
		}
		log.LogAttrs(ctx, level, abbreviate(c.resources, 1)+": "+c.Message,
			slog.String("code", string(c.Code)), slog.String("account", c.Account), slog.String("region", c.Region),
			slog.Int("count", len(c.resources)), slog.Any("resources", firstResources(c.resources)))
	}
}

// firstResources returns as many as keep a line under CloudWatch's limit of 256 KB.
func firstResources(resources []string) []string {
	const maxCount, maxBytes = 2000, 100 << 10
	size := 0
	for i, name := range resources {
		size += len(strconv.QuoteToASCII(name))
		if i == maxCount || size > maxBytes {
			return resources[:i]
		}
	}
	return resources
}
