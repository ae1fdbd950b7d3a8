package view

import (
	"io"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Error writes err after a label such as "mcpbench: ". Each of a list of
// joined errors gets the label, and a long list is cut short. All text passes
// through redact before it is escaped or wrapped.
func Error(w io.Writer, label string, err error, redact func(string) string) error {
	const mostShown = 20
	t := newScreen(w)
	errs := joined(err)
	for _, e := range errs[:min(len(errs), mostShown)] {
		if d, ok := e.(*diag.Diagnostic); ok { //nolint:errorlint // a wrapped one is shown with its wrapper's text
			safe := *d
			if !strings.HasSuffix(d.Source, diag.Elided) && slices.ContainsFunc(errs, func(e error) bool { return elidesLineOf(e, d) }) {
				safe.Source = ""
			}
			for _, field := range []*string{&safe.File, &safe.Source, &safe.Message, &safe.Expected, &safe.Actual, &safe.Hint} {
				*field = redact(*field)
			}
			t.Diagnostic(term.Bad.Of(label), &safe)
			continue
		}
		first, rest, _ := strings.Cut(redact(e.Error()), "\n")
		t.Line(term.Bad.Of(label), strings.TrimSuffix(first, "\r"))
		if rest != "" {
			t.Paragraph(nil, rest)
		}
	}
	if more := len(errs) - mostShown; more > 0 {
		t.Line(term.Bad.Of(label), "and ", words.Count(more, "more error"))
	}
	return t.Flush()
}

// elidesLineOf reports whether err leaves out part of d's line, which may be a secret.
func elidesLineOf(err error, d *diag.Diagnostic) bool {
	other := diag.First(err)
	return other != nil && other.File == d.File && other.Line == d.Line && strings.HasSuffix(other.Source, diag.Elided)
}

// joined undoes errors.Join, at any depth.
func joined(err error) []error {
	list, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var errs []error
	var texts []string
	for _, e := range list.Unwrap() {
		errs, texts = append(errs, joined(e)...), append(texts, e.Error())
	}
	// fmt.Errorf with several %w adds text of its own.
	if strings.Join(texts, "\n") != err.Error() {
		return []error{err}
	}
	return errs
}
