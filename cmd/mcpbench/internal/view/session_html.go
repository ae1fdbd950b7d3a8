package view

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/htmlpage"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// SessionHTML writes a stored session as one page that needs no network.
func SessionHTML(w io.Writer, t *trace.Trace) error {
	s := htmlpage.Section{
		Scenario: result.Scenario{Name: strings.TrimSpace(string(t.Origin) + " " + t.Name)},
		Facts:    "started " + t.Started.Format(time.DateTime+" MST"),
	}
	if t.Simulated {
		s.Facts += " · simulated clock"
	}
	if t.Incomplete != "" {
		s.Notes = append(s.Notes, "The session is incomplete: "+t.Incomplete)
	}
	if t.Summary {
		s.Notes = append(s.Notes, "Only digests and sizes of the payloads were kept.")
	}
	calls := t.Calls()
	if t.Origin == trace.Recorded { // the host's own handshake and listings matter too
		calls = t.Requests(trace.ClientSide)
	}
	withheld := slices.ContainsFunc(calls, (*trace.Call).Withheld)
	if withheld {
		s.Notes = append(s.Notes, "The audit log did not keep the results of some successful calls, so their tokens are not counted.")
	}
	failed, resultTokens, slowest := 0, 0, result.Step{}
	hits := t.Hits(calls)
	for _, call := range calls {
		step := sessionStep(call, t.Summary)
		step.Fault = cmp.Or(hits[call].Fault, step.Fault)
		s.Steps, resultTokens = append(s.Steps, step), resultTokens+step.Tokens
		if step.Outcome != trace.OK {
			failed++
		}
		if step.Latency >= slowest.Latency {
			slowest = step
		}
	}
	for _, e := range t.Events {
		if n := e.Note; n != nil && !slices.Contains([]trace.NoteKind{trace.Offered, trace.ModelRequest, trace.Began, trace.Probed}, n.Kind) {
			s.Marks = append(s.Marks, result.Mark{At: result.ToMillis(e.At), Kind: n.Kind, Server: n.Server, Text: cmp.Or(n.Text, n.Tool)})
		}
	}
	s.Tables = []htmlpage.Table{htmlpage.NewTable("Protocol findings", []string{"At>", "By", "Server", "Finding", "Times>"}, audit.Check(t), func(f *audit.Breach) []string {
		return []string{result.ToMillis(f.At).String(), f.By.String(), f.Server, f.Message, words.Commas(f.Count)}
	})}
	p := htmlpage.Page{Title: "Session " + words.SessionID(t.ID), Noun: "session", Sections: []htmlpage.Section{s}, Tiles: []htmlpage.Tile{
		{Label: "requests", Value: words.Commas(len(calls)), Note: words.Commas(failed) + " failed"},
		{Label: "duration", Value: result.ToMillis(t.Duration).String(), Note: words.Count(len(t.Conns()), "connection")},
		{Label: "slowest", Value: slowest.Latency.String(), Note: slowest.Tool},
	}}
	if !t.Summary && !withheld {
		p.Tiles = append(p.Tiles, htmlpage.Tile{Label: "result tokens", Value: words.Commas(resultTokens), Note: "measured in " + tokens.O200k.Name()})
	}
	return p.Write(w)
}

func sessionStep(c *trace.Call, summary bool) result.Step {
	step := result.Step{
		Tool: c.Name(), Server: c.Server, Outcome: c.Outcome, Start: result.ToMillis(c.Start), Latency: result.ToMillis(c.Latency()),
		Reason: c.Reason, Fault: c.Fault, Decision: c.Decision, Arguments: c.Params, Result: cmp.Or(c.Result, c.Error),
	}
	if c.Method == trace.CallTool && !summary {
		step.Arguments = c.Arguments()
	}
	if trace.IsCall(c.Method) && c.Result != "" && !summary {
		step.Tokens = tokens.O200k.Result(host.Model{}, c.Result).Total
	}
	return step
}
