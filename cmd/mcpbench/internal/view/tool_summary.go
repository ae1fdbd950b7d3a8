package view

import (
	"cmp"
	"io"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports"
)

type toolTotals struct {
	Tool     string        `json:"tool"`
	Calls    int           `json:"calls"`
	Failures int           `json:"failures"`
	P50      result.Millis `json:"p50_ms"`
	P95      result.Millis `json:"p95_ms"`
	Tokens   int           `json:"result_tokens"`
	// Redacted counts the results whose tokens were counted after redaction,
	// and Uncounted those that were not captured.
	Redacted  int `json:"redacted_results"`
	Uncounted int `json:"uncounted_results"`

	latencies []time.Duration
}

// ToolSummary sums up the calls that have ended, tool by tool, the busiest first.
func ToolSummary(w io.Writer, calls iter.Seq2[*recorder.Call, error], asJSON bool) error {
	tools, err := sumTools(calls)
	if err != nil {
		return err
	}
	if asJSON {
		return reports.JSON(w, tools)
	}
	t := newScreen(w)
	if len(tools) == 0 {
		t.Line("No calls found.")
		return t.Flush()
	}
	var redacted, uncounted int
	tb := t.Table("TOOL", "CALLS", "FAILURES", "P50", "P95", "RESULT TOKENS").Right(1, 2, 3, 4, 5)
	for _, tool := range tools {
		tb.Row(words.Shorten(tool.Tool, longestCell), words.Commas(tool.Calls), failedCount(tool.Failures), tool.P50, tool.P95, words.Commas(tool.Tokens))
		redacted, uncounted = redacted+tool.Redacted, uncounted+tool.Uncounted
	}
	tb.Draw()
	t.Line(term.Dim.Sprintf("Tokens are %s, over all of a tool's results.", tokens.O200k.Name()))
	if redacted > 0 {
		t.Line(term.Dim.Sprintf("Counted after redaction: %s.", words.Count(redacted, "result")))
	}
	if uncounted > 0 {
		t.Line(term.Dim.Sprintf("Not counted, as the text was not captured: %s.", words.Count(uncounted, "result")))
	}
	return t.Flush()
}

func sumTools(calls iter.Seq2[*recorder.Call, error]) ([]*toolTotals, error) {
	byName := map[string]*toolTotals{}
	for c, err := range calls {
		if err != nil {
			return nil, err
		}
		if c.Outcome == recorder.Running {
			continue
		}
		name := c.Name()
		if byName[name] == nil {
			byName[name] = &toolTotals{Tool: name}
		}
		byName[name].add(c)
	}
	tools := slices.AppendSeq([]*toolTotals{}, maps.Values(byName))
	slices.SortFunc(tools, func(a, b *toolTotals) int { return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Tool, b.Tool)) })
	for _, tool := range tools {
		slices.Sort(tool.latencies)
		rank := func(percent int) result.Millis { return result.ToMillis(ordered.Percentile(tool.latencies, percent)) }
		tool.P50, tool.P95 = rank(50), rank(95)
	}
	return tools, nil
}

func (t *toolTotals) add(c *recorder.Call) {
	t.Calls++
	t.latencies = append(t.latencies, c.Latency())
	if c.Failed() {
		t.Failures++
	}
	switch {
	case c.Result == "" && !c.Withheld():
	case c.Summary, c.Withheld():
		t.Uncounted++
	default:
		t.Tokens += tokens.O200k.Result(host.Model{}, c.Result).Total
		if c.Redacted && redact.HasPlaceholder(c.Result) {
			t.Redacted++
		}
	}
}
