package reports

import (
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Check draws a resolved configuration, or the explanation of one tool, and the findings.
func Check(w io.Writer, r *config.Report) error {
	t := newTerm(w)
	version := ""
	if r.Checked != "" {
		version = " (checked against " + r.Checked + ")"
	}
	t.line(dim.of("host "), r.Host, dim.of(version), dim.of("  profile "), r.Profile)
	if r.Explanation != nil {
		t.explanation(r.Explanation)
	} else {
		for _, s := range r.Servers {
			t.configuredServer(s)
		}
	}
	counts := map[string]int{}
	if len(r.Findings) > 0 {
		t.heading("Findings")
	}
	for _, f := range r.Findings {
		counts[f.Severity]++
		tone := map[string]tone{diag.Error: bad, diag.Warning: warn, diag.Info: dim}[f.Severity]
		t.diagnostic(tone.of(f.Severity+" "), &diag.Diagnostic{Pos: f.Pos, Message: f.Message, Hint: f.Hint})
	}
	t.line()
	t.line(words.Count(len(r.Servers), "server"), ", ", words.Count(counts[diag.Error], "error"), ", ", words.Count(counts[diag.Warning], "warning"))
	return t.flush()
}

func (t *term) configuredServer(s config.ServerReport) {
	state := good.of("enabled")
	switch {
	case !s.Enabled:
		state = dim.of("disabled: " + s.Idle)
	case s.Idle != "":
		state = dim.of("not started: " + s.Idle)
	case !s.Trusted:
		state = warn.of("not trusted")
	}
	facts := []string{s.Transport, string(s.Scope), diag.Pos{File: s.Source, Line: s.Line}.String()}
	if s.Required {
		facts = append([]string{"required"}, facts...)
	}
	t.heading(s.Name, "  ", state, dim.of("  "+strings.Join(facts, ", ")))
	t.indented(func() {
		tb := t.table().wrap(1, 2)
		for _, v := range s.Values {
			from := v.String()
			if from == "" {
				from = "default"
			}
			tb.row(v.Key, v.Text, dim.of(from))
		}
		for _, pos := range s.Shadows {
			tb.row("shadows", "", dim.of(pos.String()))
		}
		tb.draw()
	})
}

func (t *term) explanation(e *config.Explanation) {
	switch {
	case !e.Offered:
		t.heading(e.Tool, " is ", bad.of("not offered"))
	case e.Action == policy.Ask:
		t.heading(e.Tool, " is ", good.of("offered"), ", and a call ", warn.of("needs approval"), dim.of(" (class "+e.Class+")"))
	default:
		t.heading(e.Tool, " is ", good.of("offered"), ", and a call needs no approval", dim.of(" (class "+e.Class+")"))
	}
	t.indented(func() {
		t.diagnostic(nil, &diag.Diagnostic{Pos: e.Pos, Message: e.Rule, Hint: e.Note})
	})
}

// Definitions draws what each server would run, for a user to read before
// trusting it. Nothing is cut, however narrow the terminal.
func Definitions(w io.Writer, servers []*config.Server, r *redact.Redactor) error {
	t := newTerm(w)
	for _, s := range servers {
		t.line(bold.of(s.Name), dim.of("  "+s.Pos.String()+": "+s.Distrust()))
		t.indented(func() {
			for _, v := range s.Definition(r) {
				t.line(dim.of(v.Key+": "), v.Text)
			}
		})
	}
	return t.flush()
}
