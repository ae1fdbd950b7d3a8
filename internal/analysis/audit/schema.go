package audit

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/redact"
)

// CompileSchema compiles a JSON Schema, in which a $ref reads no file and no URL.
// If lenient, a pattern that neither Go nor JavaScript can read
// matches anything, as the rest is still worth checking.
func CompileSchema(name, text string, lenient bool, options ...func(*jsonschema.Compiler)) (*jsonschema.Schema, error) {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		re, err := compilePattern(pattern)
		if err != nil && lenient {
			return regexp.Compile("")
		}
		return re, err
	})
	for _, option := range options {
		option(compiler)
	}
	if err := compiler.AddResource(name, doc); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// SchemaProblem returns the first way in which some JSON breaks a schema, or "".
func SchemaProblem(schema *jsonschema.Schema, json string) string {
	return validate(schema, gjson.Parse(json), false)
}

// validate returns the first way in which content breaks the schema, or "". If
// hidden, those that a placeholder may have caused are left out.
func validate(schema *jsonschema.Schema, content gjson.Result, hidden bool) string {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(content.Raw))
	if err == nil {
		err = schema.Validate(value)
	}
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return ""
	}
	var causes []string
	if len(failure.Causes) == 0 {
		failure = &jsonschema.ValidationError{Causes: []*jsonschema.ValidationError{failure}}
	}
	for _, cause := range failure.Causes {
		if !hidden || !byRedaction(cause, content) {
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
	switch e.ErrorKind.(type) {
	case *kind.Enum, *kind.Const, *kind.Not, *kind.OneOf:
		return redact.HasPlaceholder(content.Raw)
	}
	return redact.HasPlaceholder(content.Str)
}
