package score

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Want is what a step expects of its call.
type Want struct {
	Outcome  doc.At[trace.Outcome] `key:"outcome" enum:"ok,tool_error,error,timeout,unavailable,denied,refused,limited,miss,answered,handled" help:"How the call ends. The default is ok. Any answer is answered, and any but an internal error is handled."`
	Code     doc.At[int]           `key:"code" help:"The JSON-RPC error code. It implies the outcome error."`
	Contains []doc.At[string]      `key:"contains" help:"Text that the result holds."`
	Lacks    []doc.At[string]      `key:"not_contains" help:"Text that the result does not hold."`
	Equals   doc.At[string]        `key:"equals" help:"The whole text of the result."`
	Matches  []Regexp              `key:"matches" help:"A regular expression that the result's text matches."`
	JSON     PathValues            `key:"json" help:"JSONPaths into the result, each with the value that it selects."`
	Schema   *Schema               `key:"schema" help:"A JSON Schema for the structured content, or else the text read as JSON."`
	Snapshot Snapshot              `key:"snapshot" help:"Hold the whole answer, with its ids and times masked, to the one that run --update wrote."`
	Within   doc.At[time.Duration] `key:"within" help:"How long the call may take."`
	Progress *Messages             `key:"progress" help:"The progress notifications of the call, which must rise."`
	Asked    Asked                 `key:"asked" help:"What the server asks of the client during the call."`
	Valid    doc.At[bool]          `key:"valid" help:"False lets the reply break the protocol's schema or the tool's output schema."`

	// templated marks one that may hold a {{name}}.
	templated bool
	// heard is the Data of the call's Heard note, in a copy that is being judged.
	heard string
}

// UnmarshalNode implements doc.Unmarshaler.
func (w *Want) UnmarshalNode(n *doc.Node) error {
	type plain Want
	if err := doc.Decode(n, (*plain)(w)); err != nil {
		return err
	}
	w.templated = strings.Contains(string(n.JSON()), "{{")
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
	for _, kind := range w.heardKinds() {
		add(true, "%v", kind)
	}
	return strings.Join(parts, ", ")
}

// An assertion is one thing that a step expects, and whether its call bears it out.
type assertion struct {
	pos   diag.Pos
	holds truth
	// what names it, and problem says how it is broken.
	what    string
	problem func() string
}

// An asserter takes the parts of an assertion.
type asserter func(pos diag.Pos, holds truth, what string, problem func() string)

// weakest returns the first assertion that the call breaks or else, if there is
// one, the first that turns on hidden text.
func (w *Want) weakest(c *trace.Call, excerpt func(string) string) assertion {
	weakest := assertion{holds: yes}
	assert := func(pos diag.Pos, holds truth, what string, problem func() string) {
		if holds < weakest.holds {
			weakest = assertion{pos, holds, what, problem}
		}
	}
	if code := gjson.Get(c.Error, "code"); w.Code.Set() {
		assert(w.Code.Pos, truthOf(code.Exists() && code.Int() == int64(w.Code.V)), "code",
			func() string { return fmt.Sprintf("code %s: %s", cmp.Or(code.Raw, "none"), c.Reason) })
	}
	if w.Within.Set() {
		assert(w.Within.Pos, truthOf(c.Latency() <= w.Within.V), "within", func() string { return "took " + durationBeside(c.Latency(), w.Within.V) })
	}
	for _, kind := range w.heardKinds() {
		if w.heard != "" { // judgeStep requires it
			kind.assert(w.heard, assert, excerpt)
		}
	}
	if !w.readsAnswer(c) {
		return weakest
	}
	got, structured := text(c), gjson.Get(c.Result, "structuredContent").Raw
	holds := func(s string) truth { return max(textContains(got, s), textContains(structured, s)) }
	for _, want := range w.Contains {
		assert(want.Pos, holds(want.V), "contains", func() string { return fmt.Sprintf("%q is not in %s", want.V, excerpt(got)) })
	}
	for _, unwanted := range w.Lacks {
		assert(unwanted.Pos, holds(unwanted.V).not(), "not_contains", func() string { return fmt.Sprintf("%q is in %s", unwanted.V, excerpt(got)) })
	}
	if w.Equals.Set() {
		assert(w.Equals.Pos, textEquals(got, w.Equals.V), "equals", func() string { return excerpt(got) })
	}
	for _, re := range w.Matches {
		assert(re.pos, re.match(got), "matches", func() string { return fmt.Sprintf("%s does not match %s", re, excerpt(got)) })
	}
	w.JSON.assert(sync.OnceValue(func() any { return Document(c) }), cmp.Or(c.Result, c.Error), assert, excerpt)
	if w.Schema != nil {
		fits, problem := w.Schema.fits(cmp.Or(structured, got))
		assert(w.Schema.pos, fits, "schema", func() string { return problem })
	}
	return weakest
}

// assert asserts each value in a document, of which source is the text.
func (p PathValues) assert(document func() any, source string, assert asserter, excerpt func(string) string) {
	for _, pv := range p {
		value, found := pv.path.choose(document())
		assert(pv.path.Pos, found, pv.path.text, func() string { return fmt.Sprintf("%s selects nothing in %s", pv.path, excerpt(source)) })
		if found == yes {
			assert(pv.path.Pos, jsonEquals(gjson.Parse(value), gjson.Parse(pv.value)), pv.path.text,
				func() string { return fmt.Sprintf("%s is %s", pv.path, jsonExcerpt(value, excerpt)) })
		}
	}
}

// jsonExcerpt shows the start of a value as JSON, so that 1 and "1" differ.
func jsonExcerpt(value string, excerpt func(string) string) string {
	quoted, cut := strings.CutSuffix(excerpt(value), "…")
	text, _ := strconv.Unquote(quoted) // excerpt has quoted it
	if cut {
		text += "…"
	}
	return text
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
	// hidden marks one into which a captured placeholder was filled.
	hidden bool
}

func (r *Regexp) match(text string) truth {
	if r.hidden {
		return unknown
	}
	return textMatches(text, r.Regexp)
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
	path  Query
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
