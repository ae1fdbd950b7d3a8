package resend

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Verify sends every recorded call, with the values that the live server has
// generated, and compares that server with the recording. The report has yet to be finished.
func (s *Sender) Verify(ctx context.Context, server string, recorded *compare.Side, rules generated.Rules) *compare.Report {
	report := &compare.Report{}
	before := compare.Side{Catalog: recorded.Catalog, Incomplete: recorded.Incomplete}
	var after compare.Side
	if before.Catalog != nil {
		after.Catalog = s.Catalog
	}
	report.Add(server, &before, &after, rules.Mask)
	answers := compare.NewAnswers(&compare.Side{Calls: recorded.Calls, Catalog: cmp.Or(recorded.Catalog, s.Catalog)}, rules)
	answers.Stored = s.findStored(ctx, recorded.Calls, answers)
	var skipped *trace.Call
	// A list is asked for when it was, since the calls before may add to it.
	listAfter := func(calls int) {
		for _, was := range recorded.Lists {
			switch {
			case was.After != calls:
			case skipped != nil && was.Kind == client.Resources:
				report.Gaps = append(report.Gaps, compare.Gap{Subject: server, Reason: "its resources may depend on the skipped " + skipped.Target, Write: true})
			default:
				report.AddList(server, was, s.list(ctx, was.Kind))
			}
		}
	}
	for i, was := range recorded.Calls {
		listAfter(i)
		subject := compare.Subject(server, was)
		is, obstacle := s.send(ctx, answers.Follow(was), answers.Doubt(was))
		if obstacle != nil {
			report.Gaps = append(report.Gaps, compare.Gap{Subject: subject, Reason: obstacle.Reason, Write: obstacle.Write})
			if s.checkWrite(was, nil) != nil {
				skipped = was
			}
			continue
		}
		if is.flaw != "" {
			report.Changes = append(report.Changes, compare.Change{Tier: compare.Breaking, Subject: subject, What: is.flaw})
		}
		changes, gaps := answers.Compare(subject, was, is.Call, s.untilNow())
		// A skipped write may explain another answer, but not a crash or a hang.
		if skipped != nil && is.Result+is.Error != "" && slices.ContainsFunc(changes, changesAnswer) {
			report.Gaps = append(report.Gaps, compare.Gap{Subject: subject, Reason: "its answer differs, but it may depend on the skipped " + skipped.Target, Write: true})
			continue
		}
		report.AddCall(server, was, is.Call, changes, gaps)
	}
	listAfter(len(recorded.Calls))
	return report
}

// findStored sends the read-only calls whose ids may be stored, and leaves the server to be started again.
func (s *Sender) findStored(ctx context.Context, calls []*trace.Call, answers *compare.Answers) generated.Stored {
	stored, sent := generated.Stored{}, false
	scripted := maps.Clone(s.answers)
	for _, c := range calls {
		if !answers.GivesUnsureID(c) || s.checkWrite(c, nil) != nil {
			continue
		}
		if is, obstacle := s.send(ctx, c, ""); obstacle == nil {
			stored.Add(is.Call)
			sent = true
		}
	}
	if sent {
		s.Close()
		s.ended.Store(true)
		s.answers = scripted
	}
	return stored
}

func (s *Sender) untilNow() generated.Span { return generated.Span{From: s.opened, To: time.Now()} }

// list returns one of the live server's lists, redacted.
func (s *Sender) list(ctx context.Context, kind client.ListKind) *compare.List {
	list := &compare.List{Kind: kind}
	var entries []gjson.Result
	err := s.revive(ctx)
	if err == nil {
		entries, err = s.client.List(ctx, kind, cmp.Or(s.opts.Timeout, defaultTimeout))
	}
	if err != nil {
		list.Incomplete = s.opts.Redactor.Text(err.Error())
	}
	for _, entry := range entries {
		list.Entries = append(list.Entries, gjson.ParseBytes(s.opts.Redactor.JSON([]byte(entry.Raw))))
	}
	return list
}

func changesAnswer(c compare.Change) bool {
	return c.Tier == compare.Breaking || c.Tier == compare.Answer
}
