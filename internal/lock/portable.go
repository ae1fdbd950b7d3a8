package lock

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// cleaner returns what gives a server's JSON as the lock holds it: without secrets,
// this machine's folders, or the values of the server's variables.
func (l *Lock) cleaner(server *config.Server, redactor *redact.Redactor) func(json string) string {
	const shortest = 6           // a shorter value would be found where it is not meant
	launch, _ := server.Launch() // a stand-in has none
	written := slices.Concat(server.Args, []config.Text{server.Command, server.URL})
	for _, v := range slices.Concat(server.Env, server.Headers) {
		written = append(written, v.Value)
	}
	var pairs []string
	for _, known := range slices.SortedStableFunc(
		slices.Values(slices.Concat([]string{"PROJECT=" + l.Root(), "HOME=" + machine.Home()}, launch.Known)),
		func(a, b string) int { return len(valueOf(b)) - len(valueOf(a)) },
	) {
		name, value, _ := strings.Cut(known, "=")
		// A default is in the project's files already, and another machine may have another value.
		isDefault := slices.ContainsFunc(written, func(text config.Text) bool { return strings.Contains(text.V, ":-"+value+"}") })
		if len(value) >= shortest && config.IsVariableName(name) && !isDefault {
			pairs = append(pairs, value, "${"+name+"}")
		}
	}
	variables := strings.NewReplacer(pairs...)
	return func(json string) string {
		json = redact.Anonymous(string(redactor.With().JSON([]byte(json))))
		return replaceInText(gjson.Parse(json), variables)
	}
}

// portable returns a catalog as the lock holds it.
func (l *Lock) portable(c *trace.Catalog, server *config.Server, redactor *redact.Redactor) *trace.Catalog {
	clean := l.cleaner(server, redactor)
	out := &trace.Catalog{
		Server: c.Server, Instructions: gjson.Parse(clean(wire.Quote(c.Instructions))).Str, Incomplete: redactor.Text(c.Incomplete),
	}
	for _, tool := range c.Tools {
		named, _ := sjson.Set(clean(string(tool.Definition)), "name", tool.Name) // the path is valid
		out.Tools = append(out.Tools, trace.Tool{Name: tool.Name, Definition: definitionOf("name", tool.Name, definitionNode("name", []byte(named)))})
	}
	return out
}

func valueOf(pair string) string {
	_, value, _ := strings.Cut(pair, "=")
	return value
}

// replaceInText applies a replacer to the text values of some JSON and the names
// of properties. It leaves other keys, and a schema's own words, as they are.
func replaceInText(value gjson.Result, r *strings.Replacer) string {
	if value.Type == gjson.String {
		return wire.Quote(r.Replace(value.Str))
	}
	if value.Type != gjson.JSON {
		return value.Raw
	}
	var parts []string
	value.ForEach(func(key, inner gjson.Result) bool {
		switch {
		case value.IsArray():
			parts = append(parts, replaceInText(inner, r))
		case slices.Contains([]string{"type", "$ref", "$schema"}, key.Str) && !inner.IsObject():
			parts = append(parts, key.Str, inner.Raw)
		case key.Str == "properties" && inner.IsObject():
			var renamed []string
			for name, schema := range inner.ForEach {
				renamed = append(renamed, r.Replace(name.Str), replaceInText(schema, r))
			}
			parts = append(parts, key.Str, wire.Object(renamed...))
		default:
			parts = append(parts, key.Str, replaceInText(inner, r))
		}
		return true
	})
	if value.IsArray() {
		return wire.Array(parts...)
	}
	return wire.Object(parts...)
}
