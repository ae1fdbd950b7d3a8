package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Retry draws what sending a call again showed.
func Retry(w io.Writer, r *resend.Retry) error {
	t := newScreen(w)
	verdict := term.Bad
	if r.Passed {
		verdict = term.Good
	}
	t.Line(verdict.Of(string(r.Verdict)+": "), r.Call)
	t.Indented(func() {
		if r.Resent > 0 {
			t.Line(term.Dim.Sprintf("after sending %s again", words.Count(r.Resent, "earlier call")))
		}
		t.attempt("then  ", &r.Before)
		if r.After != nil {
			t.attempt("now   ", r.After)
		}
		if r.After != nil && r.After.Outcome == r.Before.Outcome {
			for _, c := range r.Changes {
				t.change(nil, c)
			}
		}
	})
	t.gaps(r.Skipped)
	return t.Flush()
}

func (t screen) attempt(label string, a *resend.Attempt) {
	text := fmt.Sprintf("%s after %s", a.Outcome, a.Latency)
	if a.Version != "" {
		text += ", version " + a.Version
	}
	t.Paragraph(term.Dim.Of(label), strings.TrimSuffix(text+": "+a.Reason, ": "))
}
