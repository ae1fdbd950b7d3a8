package scaffold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// tool returns a call's tool as its server last listed it, and whether there is a whole list to go by.
func (e *Export) tool(c *trace.Call) (tool trace.Tool, known bool) {
	if e.catalogs == nil {
		e.catalogs = map[string]*trace.Catalog{}
		for _, catalog := range e.Trace.Catalogs() {
			e.catalogs[catalog.Server] = catalog
		}
	}
	if catalog := e.catalogs[c.Server]; catalog != nil {
		return catalog.Tool(c.Target), catalog.Incomplete == ""
	}
	return trace.Tool{Name: c.Target}, false
}

// Writes reports whether a call may change something.
func (e *Export) Writes(c *trace.Call) bool {
	tool, _ := e.tool(c)
	return c.Method == trace.CallTool && !tool.ReadOnly()
}

func (e *Export) described() []generated.Call {
	mask, _ := canon.ParseIgnore(e.resultPaths()) // Write has checked them
	calls := make([]generated.Call, len(e.Calls))
	for i, c := range e.Calls {
		calls[i] = generated.Call{Call: c, ReadOnly: !e.Writes(c), Rules: generated.Rules{Mask: mask}}
		if catalog := e.catalogs[c.Server]; catalog != nil {
			calls[i].Tools = catalog.Tools
		}
	}
	return calls
}

// resultPaths returns the ignore paths that may lead into an answer, from the top of that.
func (e *Export) resultPaths() (paths []string) {
	for _, path := range e.Ignore {
		switch dotted := strings.TrimPrefix(path, "$."); {
		case strings.HasPrefix(dotted, "result."):
			paths = append(paths, strings.Replace(path, "result.", "", 1))
		case !strings.HasPrefix(dotted, "arguments.") && !strings.HasPrefix(dotted, "params."):
			paths = append(paths, path)
		}
	}
	return paths
}

// keepNeeded drops the earlier calls that the last does not depend on. It needs
// those that gave its generated values. On a server that will run live, it also
// needs the writes that concern the same things or, if it names none, all writes.
func (e *Export) keepNeeded() {
	masked, last := generated.Mask(e.described()), len(e.Calls)-1
	needed, about := map[int]bool{last: true}, map[any]bool{}
	subjects := func(i int) (all []any) {
		for _, v := range masked[i].Uses {
			all = append(all, v)
		}
		for _, argument := range gjson.Parse(masked[i].Request).ForEach {
			if argument.Str != "" && !generated.HasMask(argument.Str) {
				all = append(all, argument.Str)
			}
		}
		return all
	}
	var need func(i int)
	need = func(i int) {
		needed[i] = true
		for _, subject := range subjects(i) {
			about[subject] = true
		}
		for _, v := range masked[i].Uses {
			if !needed[v.Call] {
				need(v.Call)
			}
		}
	}
	need(last)
	if e.RunsLive(e.Calls[last].Server) {
		for i, c := range slices.Backward(e.Calls[:last]) {
			if e.Writes(c) && (len(masked[last].Uses) == 0 || slices.ContainsFunc(subjects(i), func(s any) bool { return about[s] })) {
				need(i)
			}
		}
	}
	var kept []*trace.Call
	for i, c := range e.Calls {
		if needed[i] {
			kept = append(kept, c)
		}
	}
	e.Calls, e.Context = kept, len(kept)-1
}

// These stand round a name until the braces that were recorded have been escaped.
const nameStart, nameEnd = "\uF8F0", "\uF8F1"

// follow returns each call's request, with {{name}} in place of each generated
// value, and what each call must capture for that.
func (e *Export) follow() (requests []string, captures []*doc.Node) {
	type use struct {
		value  *generated.Value
		number bool
	}
	names, taken := map[use]string{}, map[string]bool{}
	requests, captures = make([]string, len(e.Calls)), make([]*doc.Node, len(e.Calls))
	reference := func(v *generated.Value, number bool) string {
		if names[use{v, number}] == "" {
			capture, ok := v.Capture(e.Calls[v.Call], number)
			if !ok {
				return v.Text()
			}
			name := distinct(v.Name(), func(name string) bool { return taken[name] })
			names[use{v, number}], taken[name], captures[v.Call] = name, true, captures[v.Call].With(name, captureNode(capture))
		}
		return nameStart + names[use{v, number}] + nameEnd
	}
	for i, masked := range generated.Mask(e.described()) {
		requests[i] = generated.Request(e.Calls[i])
		if len(masked.Uses) > 0 {
			requests[i] = masked.Template(func(v *generated.Value, number bool) string {
				if e.Writes(e.Calls[i]) && slices.Contains(masked.Doubtful, v) { // on a guess, it could change a record that the session never touched
					return v.Text()
				}
				return reference(v, number)
			}, func(text string) string {
				if strings.HasPrefix(text, nameStart) {
					return wire.Quote(text)
				}
				return text
			})
		}
	}
	if len(names) > 0 {
		braces := strings.NewReplacer("{{", escapedBraces, nameStart, "{{", nameEnd, "}}")
		for i := range requests {
			requests[i] = braces.Replace(requests[i])
		}
	}
	return requests, captures
}

const escapedBraces = `\u007b\u007b`

func captureNode(c generated.Capture) *doc.Node {
	switch {
	case c.Matches == "":
		return doc.Str(c.Path)
	case c.AsNumber:
		return mapping("path", c.Path, "matches", c.Matches, "as", "number")
	}
	return mapping("path", c.Path, "matches", c.Matches)
}

// argumentsNode returns arguments as a mapping or, if that would change them, as
// the text of their JSON. YAML cannot hold half a character, or a key twice.
func argumentsNode(arguments string) *doc.Node {
	n, _, err := doc.ParseJSON("", cmp.Or(arguments, "{}"))
	switch {
	case err == nil && len(n.Members) == 0:
		return nil
	case err != nil || !canon.Equal(string(n.JSON()), arguments) || strings.Contains(arguments, escapedBraces):
		return doc.Str(gjson.Get(arguments, "@ugly").Raw)
	}
	return n
}
