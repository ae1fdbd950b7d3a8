package score

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Want is what a step expects of its call.
type Want struct {
	Outcome  doc.At[trace.Outcome] `key:"outcome" enum:"ok,tool_error,error,timeout,unavailable,denied,refused,limited,miss" help:"How the call ends. The default is ok."`
	Code     doc.At[int]           `key:"code" help:"The JSON-RPC error code. It implies the outcome error."`
	Contains []doc.At[string]      `key:"contains" help:"Text that the result holds."`
	Lacks    []doc.At[string]      `key:"not_contains" help:"Text that the result does not hold."`
	Equals   doc.At[string]        `key:"equals" help:"The whole text of the result."`
	Matches  []Regexp              `key:"matches" help:"A regular expression that the result's text matches."`
	JSON     PathValues            `key:"json" help:"JSONPaths into the result, each with the value that it selects."`
	Schema   *Schema               `key:"schema" help:"A JSON Schema for the structured content, or else the text read as JSON."`
	Within   doc.At[time.Duration] `key:"within" help:"How long the call may take."`
}

// UnmarshalNode implements doc.Unmarshaler.
func (w *Want) UnmarshalNode(n *doc.Node) error {
	type plain Want
	if err := doc.Decode(n, (*plain)(w)); err != nil {
		return err
	}
	for _, m := range n.Members {
		if err := refuseEmpty(m.Pos, m.Key, m.Value); err != nil {
			return err.Hintf("give it a value; text that starts with # needs quotes")
		}
	}
	return nil
}

// Wanted returns the outcome that the step expects.
func (w *Want) Wanted() trace.Outcome {
	if w.Code.Set() {
		return cmp.Or(w.Outcome.V, trace.Error)
	}
	return cmp.Or(w.Outcome.V, trace.OK)
}

func (w *Want) String() string {
	parts := []string{string(w.Wanted())}
	add := func(set bool, format string, args ...any) {
		if set {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(w.Code.Set(), "code %d", w.Code.V)
	for _, text := range w.Contains {
		add(true, "contains %q", text.V)
	}
	for _, text := range w.Lacks {
		add(true, "lacks %q", text.V)
	}
	add(w.Equals.Set(), "equals %q", w.Equals.V)
	for _, re := range w.Matches {
		add(true, "matches %s", re)
	}
	for _, pv := range w.JSON {
		add(true, "%s is %s", pv.path, pv.value)
	}
	add(w.Schema != nil, "fits the schema")
	add(w.Within.Set(), "within %s", duration(w.Within.V))
	return strings.Join(parts, ", ")
}

// mismatch returns the first assertion that the call breaks, and how.
func (w *Want) mismatch(c *trace.Call, excerpt func(string) string) (diag.Pos, string) {
	if code := gjson.Get(c.Error, "code"); w.Code.Set() && code.Int() != int64(w.Code.V) {
		return w.Code.Pos, fmt.Sprintf("code %s: %s", cmp.Or(code.Raw, "none"), c.Reason)
	}
	if w.Within.Set() && c.Latency() > w.Within.V {
		return w.Within.Pos, "took " + durationBeside(c.Latency(), w.Within.V)
	}
	if pos, problem := w.textMismatch(c, excerpt); problem != "" {
		return pos, problem
	}
	if len(w.JSON) > 0 {
		document := Document(c)
		for _, pv := range w.JSON {
			switch got, ok := pv.path.Select(document); {
			case !ok:
				return pv.path.Pos, fmt.Sprintf("%s selects nothing in %s", pv.path, excerpt(cmp.Or(c.Result, c.Error)))
			case !canon.Equal(got, pv.value):
				return pv.path.Pos, fmt.Sprintf("%s is %s", pv.path, excerpt(got))
			}
		}
	}
	if w.Schema != nil {
		if err := w.Schema.validate(cmp.Or(gjson.Get(c.Result, "structuredContent").Raw, text(c))); err != nil {
			return w.Schema.pos, err.Error()
		}
	}
	return diag.Pos{}, ""
}

func (w *Want) textMismatch(c *trace.Call, excerpt func(string) string) (diag.Pos, string) {
	if len(w.Contains)+len(w.Lacks)+len(w.Matches) == 0 && !w.Equals.Set() {
		return diag.Pos{}, ""
	}
	got, structured := text(c), gjson.Get(c.Result, "structuredContent").Raw
	holds := func(s string) bool { return strings.Contains(got, s) || strings.Contains(structured, s) }
	for _, want := range w.Contains {
		if !holds(want.V) {
			return want.Pos, fmt.Sprintf("%q is not in %s", want.V, excerpt(got))
		}
	}
	for _, unwanted := range w.Lacks {
		if holds(unwanted.V) {
			return unwanted.Pos, fmt.Sprintf("%q is in %s", unwanted.V, excerpt(got))
		}
	}
	if w.Equals.Set() && got != w.Equals.V {
		return w.Equals.Pos, excerpt(got)
	}
	for _, re := range w.Matches {
		if !re.MatchString(got) {
			return re.pos, fmt.Sprintf("%s does not match %s", re, excerpt(got))
		}
	}
	return diag.Pos{}, ""
}

// text returns what a call's result says, or else why there is none.
func text(c *trace.Call) string {
	if c.Result == "" {
		return cmp.Or(gjson.Get(c.Error, "message").Str, c.Reason)
	}
	var parts []string
	result := gjson.Parse(c.Result)
	for _, list := range []string{"content", "contents", "messages.#.content"} {
		for _, block := range result.Get(list).Array() {
			if t := block.Get("text"); t.Exists() {
				parts = append(parts, t.Str)
			} else if t := block.Get("resource.text"); t.Exists() {
				parts = append(parts, t.Str)
			}
		}
	}
	if parts == nil {
		return result.Get("structuredContent").Raw
	}
	return strings.Join(parts, "\n")
}

// A Regexp is a regular expression in a file.
type Regexp struct {
	*regexp.Regexp
	pos diag.Pos
}

// UnmarshalNode implements doc.Unmarshaler.
func (r *Regexp) UnmarshalNode(n *doc.Node) (err error) {
	var expr string
	if err := doc.Decode(n, &expr); err != nil {
		return err
	}
	r.pos = n.Pos
	r.Regexp, err = regexp.Compile(expr)
	if err != nil {
		return n.Pos.Errorf("%v", err).Hintf("the syntax is RE2's, which has no look-ahead or back-references")
	}
	return nil
}

// PathValues are JSONPaths, each with the JSON that it should select.
type PathValues []pathValue

type pathValue struct {
	path  Path
	value string
}

// UnmarshalNode implements doc.Unmarshaler.
func (p *PathValues) UnmarshalNode(n *doc.Node) error {
	var entries doc.Map[*doc.Node]
	errs := []error{doc.Decode(n, &entries)}
	for _, entry := range entries {
		path, err := parsePath(entry.Pos, entry.Key)
		*p, errs = append(*p, pathValue{path, string(entry.V.JSON())}), append(errs, err)
	}
	return errors.Join(errs...)
}
