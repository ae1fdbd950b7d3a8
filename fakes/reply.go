package fakes

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

type replyDecl struct {
	Pos         diag.Pos
	When        *doc.Node        `key:"when" help:"Arguments that the call must have."`
	Times       doc.At[int]      `key:"times" help:"How many calls the reply answers before it is used up."`
	After       time.Duration    `key:"after" help:"How long the reply takes."`
	Progress    doc.At[int]      `key:"progress" help:"How many progress notifications come meanwhile."`
	Elicit      *elicitDecl      `key:"elicit" help:"Ask the person something first."`
	Sample      doc.At[string]   `key:"sample" help:"Put this prompt to the client's model first."`
	Text        doc.At[string]   `key:"text" help:"The result's text."`
	Content     []*doc.Node      `key:"content" help:"Content blocks, as the protocol writes them."`
	Structured  *doc.Node        `key:"structured" help:"The result's structuredContent."`
	ToolError   doc.At[string]   `key:"tool_error" help:"Fail with this text, in a result that has isError."`
	Error       *errorDecl       `key:"error" help:"Fail with a protocol error."`
	AddTools    []doc.At[string] `key:"add_tools" help:"Tools that are listed from now on."`
	RemoveTools []doc.At[string] `key:"remove_tools" help:"Tools that are no longer listed."`
}

type elicitDecl struct {
	Message string    `key:"message,required" help:"The question."`
	Schema  *doc.Node `key:"schema" help:"The JSON Schema of the answer."`
}

type errorDecl struct {
	Code    doc.At[int] `key:"code" help:"The error's code. The default is -32603."`
	Message string      `key:"message,required" help:"The error's message."`
	Data    *doc.Node   `key:"data" help:"The error's data."`
}

// A reply is one way in which an item answers.
type reply struct {
	when            gjson.Result
	times, progress int
	after           time.Duration
	ask             *question
	// The answer is JSON: a failure, or else a result with any structured content.
	failure, result, structured string
	// template says that the answer may hold placeholders.
	template bool
	// listed says which tools the reply lists or unlists.
	listed map[string]bool
}

// A question is a request to the client, which needs one of its capabilities.
type question struct{ capability, method, params string }

var justOK = []*reply{new(replyDecl).compile()}

const maxProgress = 100_000

func (d *replyDecl) check(tools []string) error {
	errs := []error{mappings(d.When), mappings(d.Content...)}
	refuse := func(wrong bool, pos diag.Pos, format string, args ...any) {
		if wrong {
			errs = append(errs, pos.Errorf(format, args...))
		}
	}
	refuse(d.Times.Set() && d.Times.V < 1, d.Times.Pos, "times must be at least 1")
	refuse(d.Progress.V < 0 || d.Progress.V > maxProgress, d.Progress.Pos, "progress must be between 0 and %d", maxProgress)
	refuse(d.Elicit != nil && d.Sample.Set(), d.Sample.Pos, "a reply may elicit or sample, not both")
	refuse(d.Text.Set() && d.ToolError.Set(), d.ToolError.Pos, "a reply has text or a tool_error, not both")
	refuse(d.Error != nil && (d.Text.Set() || d.ToolError.Set() || d.Content != nil || d.Structured != nil),
		d.Pos, "a reply with an error has no text, content, structured or tool_error")
	if d.Elicit != nil {
		errs = append(errs, mappings(d.Elicit.Schema))
	}
	for _, name := range slices.Concat(d.AddTools, d.RemoveTools) {
		if !slices.Contains(tools, name.V) {
			errs = append(errs, name.Pos.Errorf("this fake declares no tool %q", name.V).Suggest(name.V, tools))
		}
	}
	return errors.Join(errs...)
}

func (d *replyDecl) compile() *reply {
	r := &reply{
		when: gjson.Parse(nodeJSON(d.When)), times: d.Times.V, progress: d.Progress.V, after: d.After,
		ask: d.question(), structured: nodeJSON(d.Structured), template: true, listed: map[string]bool{},
	}
	for _, name := range d.AddTools {
		r.listed[name.V] = true
	}
	for _, name := range d.RemoveTools {
		r.listed[name.V] = false
	}
	if e := d.Error; e != nil {
		code := mcp.INTERNAL_ERROR
		if e.Code.Set() {
			code = e.Code.V
		}
		r.failure = wire.Object("code", strconv.Itoa(code), "message", wire.Quote(e.Message), "data", nodeJSON(e.Data))
		return r
	}
	var blocks []string
	switch {
	case d.Text.Set() || d.ToolError.Set():
		blocks = []string{wire.TextBlock(cmp.Or(d.Text.V, d.ToolError.V))}
	case d.Content == nil && d.Structured != nil:
		return r // its text is the structured result, once that is filled in
	case d.Content == nil:
		blocks = []string{wire.TextBlock("ok")}
	}
	for _, block := range d.Content {
		blocks = append(blocks, nodeJSON(block))
	}
	r.result = wire.Object("content", "["+strings.Join(blocks, ",")+"]")
	if d.ToolError.Set() {
		r.result = wire.Merge(r.result, `{"isError":true}`)
	}
	return r
}

func (d *replyDecl) question() *question {
	switch {
	case d.Elicit != nil:
		schema := cmp.Or(nodeJSON(d.Elicit.Schema), `{"type":"object","properties":{}}`)
		return &question{"elicitation", "elicitation/create", wire.Object("message", wire.Quote(d.Elicit.Message), "requestedSchema", schema)}
	case d.Sample.Set():
		messages := "[" + wire.Object("role", `"user"`, "content", wire.TextBlock(d.Sample.V)) + "]"
		return &question{"sampling", "sampling/createMessage", wire.Object("messages", messages, "maxTokens", "1000")}
	}
	return nil
}

// render returns the reply's result, given the call's arguments and the
// client's answer to its question.
func (r *reply) render(v values) string {
	if !r.template {
		return r.result
	}
	result := v.fill(r.result, false)
	if r.structured == "" {
		return result
	}
	structured := v.fill(r.structured, true)
	return wire.Merge(cmp.Or(result, wire.Object("content", "["+wire.TextBlock(structured)+"]")), wire.Object("structuredContent", structured))
}

// values are what placeholders stand for.
type values struct{ args, answer gjson.Result }

// A placeholder is matched within JSON, with the quotes that touch it.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([:,\[]"|^")?\{\{ ?(args|answer)(?:\.([^{}"\\ ]+))? ?\}\}("?)`)
})

// fill replaces the placeholders in the strings of a JSON text. If typed, a
// string that is one placeholder becomes the value itself.
func (v values) fill(text string, typed bool) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	return placeholder().ReplaceAllStringFunc(text, func(found string) string {
		parts := placeholder().FindStringSubmatch(found)
		before, path, after := parts[1], parts[3], parts[4]
		value := v.args
		if parts[2] == "answer" {
			value = v.answer
		}
		if path != "" {
			value = value.Get(path)
		}
		raw := value.Get("@ugly").Raw
		if !value.IsObject() && !value.IsArray() {
			raw = value.Raw
		}
		if typed && before != "" && after != "" {
			return strings.TrimSuffix(before, `"`) + cmp.Or(raw, "null")
		}
		if value.Type != gjson.String {
			raw = wire.Quote(raw)
		}
		return before + raw[1:len(raw)-1] + after
	})
}

// fits reports whether got has all that want has. Objects may hold more.
func fits(want, got gjson.Result) bool {
	switch {
	case want.IsObject():
		members, all := got.Map(), got.IsObject()
		want.ForEach(func(key, value gjson.Result) bool {
			all = all && fits(value, members[key.Str])
			return all
		})
		return all
	case want.IsArray():
		return got.IsArray() && slices.EqualFunc(want.Array(), got.Array(), fits)
	}
	return want.Type == got.Type && canon.Equal(want.Raw, got.Raw)
}
