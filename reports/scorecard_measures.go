package reports

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// repeats gives the rate and the latency of the scenarios that repeat their steps.
func (c scorecard) repeats(run *result.Run) {
	repeated, left := ordered.Head(slices.DeleteFunc(slices.Clone(run.Scenarios), func(s *result.Scenario) bool { return s.Repeats == nil }), c.most)
	for _, s := range repeated {
		text := s.Repeats.String()
		if len(run.Scenarios) > 1 {
			text += " (" + words.Shorten(s.Name, longestExcerpt) + ")"
		}
		c.Paragraph(term.Bold.Of("Repeats: "), text)
	}
	c.more(left, "repeated scenario")
	if len(repeated) > 0 {
		c.Line()
	}
}

func (c scorecard) coverage(run *result.Run) {
	covered := run.Coverage
	if covered == nil || !covered.Shown && covered.Min == nil {
		return
	}
	c.Line(term.Bold.Of("Coverage: "), covered.String())
	c.Indented(func() {
		uncalled, left := ordered.Head(covered.Uncalled, c.most)
		for _, tool := range uncalled {
			c.Paragraph(term.Warn.Of("not called: "), tool)
		}
		c.more(left, "tool")
		for _, use := range covered.Servers {
			if !use.Whole {
				c.Paragraph(term.Warn.Of("note: "), "not all the tools of "+use.Server+" are known")
			} else if !use.Live {
				c.Paragraph(term.Warn.Of("note: "), use.Server+" never ran live, so this is of its stand-in")
			}
		}
		if run.Shard != nil {
			c.Paragraph(term.Warn.Of("note: "), "this is one shard; mcpbench report joins them all, and applies --min-coverage")
		}
	})
	c.Line()
}

// withLogsOnce returns the scenarios, with the output of a server that cannot
// start only in the first that shows it.
func withLogsOnce(scenarios []*result.Scenario) (short []*result.Scenario) {
	shown := map[string]bool{}
	for _, s := range scenarios {
		s = new(*s)
		s.Checks = slices.Clone(s.Checks)
		for i, check := range s.Checks {
			first, log, _ := strings.Cut(check.Actual, "\n")
			if log == "" || !strings.Contains(first, " did not start: ") {
				continue
			}
			if shown[log] {
				s.Checks[i].Actual = first + "\n(its output is above)"
			}
			shown[log] = true
		}
		short = append(short, s)
	}
	return short
}
