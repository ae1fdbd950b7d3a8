package audit

import (
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Flaw is what is wrong with a reply. It is zero if nothing is.
type Flaw struct {
	// Problem is a sentence, and Kind is then Malformed or OutputSchema.
	Problem, Kind string
	// Hidden, if set, says that the output schema turns on a redacted value, so
	// the result may be wrong though there is no Problem.
	Hidden string
	// Unchecked says why the output schema is itself of no use.
	Unchecked string
}

var shapesOfEra = sync.OnceValue(func() map[bool]map[string]shape {
	return map[bool]map[string]shape{false: resultShapes(false), true: resultShapes(true)}
})

// CheckResult holds a call's result or error to the protocol's schema, and a
// tool's result to its output schema. The tool may be zero. A call without a
// stored reply has no flaw.
func CheckResult(call *trace.Call, tool trace.Tool) Flaw {
	malformed := func(part, problem string) Flaw {
		if problem == "" {
			return Flaw{}
		}
		return Flaw{Kind: Malformed, Problem: fmt.Sprintf("the reply to %s breaks the protocol: %s%s", requestName(call), part, problem)}
	}
	result := gjson.Parse(call.Result)
	switch {
	case call.Error != "":
		return malformed("error", errorShape(gjson.Parse(call.Error)))
	case call.Result == "":
		return Flaw{}
	}
	// A call that the harness logged does not show its era, but its result does.
	kind, fits := result.Get("resultType"), anyObject
	if s := shapesOfEra()[call.Modern() || call.Method == trace.CallTool && kind.Exists()][call.Method]; s != nil {
		fits = s
	}
	problem := fits(result)
	if kind.Type == gjson.String && kind.Str != "complete" || problem != "" && result.Get("task").IsObject() {
		return Flaw{} // the output is still to come
	}
	if problem != "" || call.Method != trace.CallTool || call.Outcome != trace.OK {
		return malformed("result", problem)
	}
	return checkOutput(call.Target, result, tool.Get("outputSchema"))
}

func requestName(call *trace.Call) string { return strings.TrimSpace(call.Method + " " + call.Target) }

func checkOutput(tool string, result, declared gjson.Result) (f Flaw) {
	if !declared.IsObject() {
		return f
	}
	content := result.Get("structuredContent")
	if !content.Exists() {
		return Flaw{Kind: OutputSchema, Problem: tool + " has an output schema, but its result has no structuredContent"}
	}
	schema, err := outputSchema(declared.Raw)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return Flaw{Unchecked: fmt.Sprintf("the output schema of %s cannot be checked: %s", tool, cause)}
	}
	hidden := TurnsOnHidden(schema, content)
	if hidden {
		f.Hidden = fmt.Sprintf("the output schema of %s turns on text that is hidden", tool)
	}
	if cause := validate(schema, content, hidden); cause != "" {
		f.Kind, f.Problem = OutputSchema, fmt.Sprintf("the result of %s breaks its output schema: %s", tool, cause)
	}
	return f
}

// outputSchemas holds, by its text, a function that compiles each schema once.
var outputSchemas sync.Map

func outputSchema(text string) (*jsonschema.Schema, error) {
	compile, ok := outputSchemas.Load(text)
	if !ok {
		own := strings.Clone(text) // it must keep no frame in memory
		compile, _ = outputSchemas.LoadOrStore(own, sync.OnceValues(func() (*jsonschema.Schema, error) {
			return CompileSchema("mcp:///outputSchema", own, true)
		}))
	}
	return compile.(func() (*jsonschema.Schema, error))()
}

func (a *Auditor) checkReply(c *conn, call *trace.Call) {
	flaw := CheckResult(call, c.tools[call.Target])
	if flaw.Problem != "" {
		a.report(c, about(call, flaw.Kind, trace.Server), "%s", flaw.Problem)
	}
	if flaw.Unchecked != "" {
		a.report(c, about(call, UncheckedSchema, trace.Server), "%s", flaw.Unchecked)
	}
	a.flawed(call, flaw)
}

func (a *Auditor) flawed(call *trace.Call, f Flaw) {
	if a.Flawed != nil && f != (Flaw{}) {
		a.Flawed(call, f)
	}
}
