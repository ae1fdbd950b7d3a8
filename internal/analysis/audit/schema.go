package audit

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An outputSchema is compiled when its tool is first called.
type outputSchema struct {
	text   string
	schema *jsonschema.Schema
	err    error
}

func (a *Auditor) checkOutput(c *conn, call *trace.Call) {
	out := c.outputs[call.Target]
	if out == nil || out.text == "" || out.text == "null" {
		return
	}
	result := gjson.Parse(call.Result)
	if kind := result.Get("resultType"); kind.Exists() && kind.Str != "complete" || result.Get("task").Exists() {
		return // the output is still to come
	}
	breach := about(call, OutputSchema, trace.Server)
	content := result.Get("structuredContent")
	if !content.Exists() {
		a.report(c, breach, "%s has an output schema, but its result has no structuredContent", call.Target)
		return
	}
	if out.schema == nil && out.err == nil {
		out.schema, out.err = CompileSchema("mcp:///outputSchema", out.text, true)
	}
	if out.err != nil {
		cause, _, _ := strings.Cut(out.err.Error(), "\n")
		a.report(c, about(call, UncheckedSchema, trace.Server), "the output schema of %s cannot be checked: %s", call.Target, cause)
	} else if cause := validate(out.schema, content); cause != "" {
		a.report(c, breach, "the result of %s breaks its output schema: %s", call.Target, cause)
	}
}

// CompileSchema compiles a JSON Schema, in which a $ref reads no file and no URL.
// Schemas often use look-ahead, which Go lacks: if lenient, such a pattern
// matches anything, as the rest is still worth checking.
func CompileSchema(name, text string, lenient bool) (*jsonschema.Schema, error) {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		re, err := regexp.Compile(pattern)
		if err != nil && lenient {
			return regexp.Compile("")
		}
		return re, err
	})
	if err := compiler.AddResource(name, doc); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// validate returns the first way in which content breaks the schema, or "".
func validate(schema *jsonschema.Schema, content gjson.Result) string {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(content.Raw))
	if err == nil {
		err = schema.Validate(value)
	}
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return ""
	}
	var causes []string
	for _, cause := range failure.Causes {
		if !byRedaction(cause, content) {
			for len(cause.Causes) == 1 {
				cause = cause.Causes[0]
			}
			line, _, _ := strings.Cut(cause.Error(), "\n")
			causes = append(causes, line)
		}
	}
	if len(causes) == 0 {
		return ""
	}
	return slices.Min(causes) // they come in no fixed order
}

// byRedaction reports whether a placeholder, and not the server, may be the cause.
func byRedaction(e *jsonschema.ValidationError, content gjson.Result) bool {
	if len(e.Causes) > 0 {
		return slices.ContainsFunc(e.Causes, func(e *jsonschema.ValidationError) bool { return byRedaction(e, content) })
	}
	for _, key := range e.InstanceLocation {
		content = content.Get(gjson.Escape(key))
	}
	return redact.HasPlaceholder(content.Str)
}
