package view

import (
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Check draws a resolved configuration, or the explanation of one tool, and the findings.
func Check(w io.Writer, r *config.Report) error {
	t := newScreen(w)
	version := ""
	if r.Assumed {
		version = " (assumed)"
	} else if r.Checked != "" {
		version = " (checked against " + r.Checked + ")"
	}
	t.Line(term.Dim.Of("host "), r.Host, term.Dim.Of(version), term.Dim.Of("  profile "), r.Profile)
	if r.Explanation != nil {
		t.explanation(r.Explanation)
	} else {
		for _, s := range r.Servers {
			t.configuredServer(s)
		}
	}
	counts := map[string]int{}
	if len(r.Findings) > 0 {
		t.Heading("Findings")
	}
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	for _, f := range r.Folded() {
		tone := map[string]term.Tone{diag.Error: term.Bad, diag.Warning: term.Warn, diag.Info: term.Dim}[f.Severity]
		t.Diagnostic(tone.Of(f.Severity+" "), &diag.Diagnostic{Pos: f.Pos, Message: f.Message, Hint: f.Hint})
	}
	t.Line()
	t.Line(words.Count(len(r.Servers), "server"), ", ", words.Count(counts[diag.Error], "error"), ", ", words.Count(counts[diag.Warning], "warning"))
	if r.LeftOut > 0 {
		t.Line(term.Dim.Of("--offline left out " + words.Count(r.LeftOut, "finding") + " about this machine"))
	}
	return t.Flush()
}

func (t screen) configuredServer(s config.ServerReport) {
	state := term.Good.Of("enabled")
	switch {
	case !s.Enabled:
		state = term.Dim.Of("disabled: " + s.Idle)
	case s.Idle != "":
		state = term.Dim.Of("not started: " + s.Idle)
	case !s.Trusted:
		state = term.Warn.Of("not trusted")
	}
	facts := []string{s.Transport, string(s.Scope), diag.Pos{File: s.Source, Line: s.Line}.String()}
	if s.Required {
		facts = append([]string{"required"}, facts...)
	}
	t.Heading(s.Name, "  ", state, term.Dim.Of("  "+strings.Join(facts, ", ")))
	t.Indented(func() {
		tb := t.Table().Wrap(1, 2)
		for _, v := range s.Values {
			from := v.String()
			if from == "" {
				from = "default"
			}
			tb.Row(v.Key, v.Text, term.Dim.Of(from))
		}
		for _, pos := range s.Shadows {
			tb.Row("shadows", "", term.Dim.Of(pos.String()))
		}
		tb.Draw()
	})
}

func (t screen) explanation(e *config.Explanation) {
	switch {
	case !e.Offered:
		t.Heading(e.Tool, " is ", term.Bad.Of("not offered"))
	case e.Action == policy.Ask:
		t.Heading(e.Tool, " is ", term.Good.Of("offered"), ", and a call ", term.Warn.Of("needs approval"), term.Dim.Of(" (class "+e.Class+")"))
	default:
		t.Heading(e.Tool, " is ", term.Good.Of("offered"), ", and a call needs no approval", term.Dim.Of(" (class "+e.Class+")"))
	}
	t.Indented(func() {
		t.Diagnostic(nil, &diag.Diagnostic{Pos: e.Pos, Message: e.Rule, Hint: e.Note})
	})
}
