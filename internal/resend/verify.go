package resend

import (
	"context"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Verify sends every recorded call, and compares the live server with the
// recording. The report has yet to be finished.
func (s *Sender) Verify(ctx context.Context, server string, recorded *compare.Side, ignore canon.Ignore) *compare.Report {
	report := &compare.Report{}
	before := compare.Side{Catalog: recorded.Catalog, Incomplete: recorded.Incomplete}
	var after compare.Side
	if before.Catalog != nil {
		after.Catalog = s.Catalog
	}
	var skipped *trace.Call
	for _, was := range recorded.Calls {
		gap := compare.Gap{Subject: compare.Subject(server, was)}
		is, obstacle := s.send(ctx, was)
		if obstacle == nil && is.flaw != "" {
			report.Changes = append(report.Changes, compare.Change{Tier: compare.Breaking, Subject: gap.Subject, What: is.flaw})
		}
		switch {
		case obstacle != nil:
			gap.Reason, gap.Write = obstacle.Reason, obstacle.Write
			if gap.Write {
				skipped = was
			}
		case skipped != nil && is.Result+is.Error != "" && slices.ContainsFunc(compare.Call("", was, is.Call, ignore), changesAnswer):
			// A skipped write may explain another answer, but not a crash or a hang.
			gap.Reason, gap.Write = "its answer differs, but it may depend on the skipped "+skipped.Target, true
		default:
			before.Calls, after.Calls = append(before.Calls, was), append(after.Calls, is.Call)
			continue
		}
		report.Gaps = append(report.Gaps, gap)
	}
	report.Add(server, &before, &after, ignore)
	return report
}

func changesAnswer(c compare.Change) bool {
	return c.Tier == compare.Breaking || c.Tier == compare.Answer
}
