package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A CallReport is how a call that a person made has ended.
type CallReport struct {
	Passed    bool            `json:"passed"`
	Server    string          `json:"server"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Outcome   trace.Outcome   `json:"outcome"`
	Reason    string          `json:"reason,omitempty"`
	Latency   result.Millis   `json:"latency_ms"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     json.RawMessage `json:"error,omitempty"`
	// Flaw says how the answer breaks the protocol or the tool's output schema.
	Flaw string `json:"flaw,omitempty"`
	// Stderr is the end of what the server logged, if it gave no answer.
	Stderr string `json:"stderr,omitempty"`
}

// NewCallReport describes a call, given the last lines that its server logged.
func NewCallReport(t *resend.Trial, stderr string) *CallReport {
	r := &CallReport{
		Passed: t.Outcome == trace.OK && t.Flaw.Problem == "", Server: t.Server, Tool: t.Target, Arguments: json.RawMessage(t.Arguments()),
		Outcome: t.Outcome, Reason: t.Reason, Latency: result.ToMillis(t.Latency()),
		Result: json.RawMessage(t.Result), Error: json.RawMessage(t.Error), Flaw: t.Flaw.Problem,
	}
	if t.Outcome == trace.Unavailable || t.Outcome == trace.Timeout {
		r.Stderr = stderr
	}
	return r
}

// Called draws a call's outcome, and then its answer.
func Called(w io.Writer, r *CallReport) error {
	t := newScreen(w)
	t.Line(callOutcome(r.Outcome), "  ", term.Bold.Of(trace.ToolName(r.Server, r.Tool)), term.Dim.Of("  "+r.Latency.String()))
	if r.Flaw != "" {
		t.Paragraph(term.Bad.Of("but "), r.Flaw)
	}
	for _, text := range []string{cmp.Or(answerText(string(r.Result)), indentJSON(string(r.Error)), r.Reason), r.Stderr} {
		if text != "" {
			t.Paragraph(nil, text)
		}
	}
	return t.Flush()
}

// answerText leaves out structured content that the text only repeats.
func answerText(raw string) string {
	text := resultText(raw)
	said, structured, both := strings.Cut(text, "\nstructuredContent: ")
	value := gjson.Get(raw, "structuredContent")
	if both && (gjson.Get(said, "@ugly").Raw == gjson.Get(structured, "@ugly").Raw || len(value.Map()) == 1 && value.Get("result").String() == said) {
		return said
	}
	return text
}

// InputSchema returns a tool's input schema for an error to end with.
func InputSchema(tool trace.Tool) string {
	schema := strings.TrimSpace(tool.Get(`inputSchema|@pretty:{"width":100}`).Raw)
	return "  its input schema:\n    " + strings.ReplaceAll(schema, "\n", "\n    ")
}

// Offers are what a server lists, each entry as it gave it.
type Offers struct {
	Server       string            `json:"server"`
	Version      string            `json:"version,omitempty"`
	Instructions string            `json:"instructions,omitempty"`
	Tools        []json.RawMessage `json:"tools"`
	Resources    []json.RawMessage `json:"resources"`
	Templates    []json.RawMessage `json:"resource_templates"`
	Prompts      []json.RawMessage `json:"prompts"`
	Incomplete   string            `json:"incomplete,omitempty"`
}

// NewOffers returns those of a server's tools.
func NewOffers(server string, c *trace.Catalog) *Offers {
	definition := func(t trace.Tool) json.RawMessage { return t.Definition }
	return &Offers{Server: server, Version: c.Version, Instructions: c.Instructions, Tools: mapSlice(c.Tools, definition), Incomplete: c.Incomplete}
}

// Add adds a list, and what cut it short.
func (o *Offers) Add(kind client.ListKind, entries []gjson.Result, err error) {
	list := map[client.ListKind]*[]json.RawMessage{client.Prompts: &o.Prompts, client.Resources: &o.Resources, client.Templates: &o.Templates}[kind]
	*list = mapSlice(entries, func(entry gjson.Result) json.RawMessage { return json.RawMessage(entry.Raw) })
	if err != nil {
		o.Incomplete = cmp.Or(o.Incomplete, fmt.Sprintf("listing the %ss failed: %v", kind.Noun, err))
	}
}

// Offered draws what a server lists.
func Offered(w io.Writer, o *Offers) error {
	t := newScreen(w)
	t.Line(term.Bold.Of(o.Server), " ", term.Dim.Of(o.Version))
	section := func(title string, entries []json.RawMessage, heading func(gjson.Result) any) {
		if len(entries) > 0 {
			t.Heading(title)
		}
		t.Indented(func() {
			for _, raw := range entries {
				entry := gjson.ParseBytes(raw)
				t.WrappedLine(heading(entry))
				if summary, _, _ := strings.Cut(strings.TrimSpace(entry.Get("description").Str), "\n"); summary != "" {
					t.CutLine("    ", term.Dim.Of(words.Shorten(summary, longestCell)))
				}
			}
		})
	}
	section("Tools", o.Tools, toolUsage)
	section("Resources", slices.Concat(o.Resources, o.Templates), func(entry gjson.Result) any {
		return term.Accent.Of(cmp.Or(entry.Get("uri").Str, entry.Get("uriTemplate").Str))
	})
	section("Prompts", o.Prompts, func(entry gjson.Result) any {
		parts := []any{term.Accent.Of(entry.Get("name").Str)}
		for _, argument := range entry.Get("arguments").Array() {
			parts = append(parts, " ", bracketed(argument.Get("name").Str, argument.Get("required").Bool()))
		}
		return parts
	})
	if o.Incomplete != "" {
		t.Paragraph(term.Bad.Of("incomplete: "), o.Incomplete)
	}
	return t.Flush()
}

// toolUsage gives a tool as it would be called.
func toolUsage(entry gjson.Result) any {
	parts, schema := []any{term.Accent.Of(entry.Get("name").Str)}, entry.Get("inputSchema")
	for name, property := range schema.Get("properties").ForEach {
		required := slices.ContainsFunc(schema.Get("required").Array(), func(r gjson.Result) bool { return r.Str == name.Str })
		parts = append(parts, " ", bracketed(name.Str+"="+words.Shorten(cmp.Or(typeText(property), "…"), 60), required))
	}
	switch tool := (trace.Tool{Definition: json.RawMessage(entry.Raw)}); {
	case tool.Destructive():
		parts = append(parts, term.Warn.Of("  (may destroy)"))
	case !tool.ReadOnly():
		parts = append(parts, term.Warn.Of("  (writes)"))
	}
	return parts
}

func typeText(schema gjson.Result) string {
	var kinds []string
	for _, value := range schema.Get("enum").Array() {
		kinds = append(kinds, value.String())
	}
	for _, kind := range schema.Get("type").Array() {
		if kind.Str != "null" && !schema.Get("enum").Exists() {
			kinds = append(kinds, strings.ToUpper(kind.Str))
		}
	}
	for _, choice := range slices.Concat(schema.Get("anyOf").Array(), schema.Get("oneOf").Array()) {
		kinds = append(kinds, typeText(choice))
	}
	return strings.Join(slices.DeleteFunc(kinds, func(kind string) bool { return kind == "" }), "|")
}

func bracketed(text string, required bool) string {
	if required {
		return text
	}
	return "[" + text + "]"
}
