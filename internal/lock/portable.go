package lock

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A cleaner gives what a server says as the lock holds it: without secrets, this
// machine's folders, or the values of the server's variables.
type cleaner struct {
	redactor *redact.Redactor
	// words gives the reference for each value that is one plain word, and hide replaces the other values.
	words map[string]string
	hide  *strings.Replacer
	// fill undoes both.
	fill *strings.Replacer
}

var (
	wordOrReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\}|\pL+`) })
	freshFolder     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\b[A-Z]:)?[/\\](?:[\w.~-]+[/\\])*mcpbench-tmp-\d+`)
	})
)

func (l *Lock) cleaner(server *config.Server, redactor *redact.Redactor) *cleaner {
	const shortest = 6           // a shorter value would be found where it is not meant
	launch, _ := server.Launch() // a stand-in has none
	written := slices.Concat(server.Args, []config.Text{server.Command, server.URL})
	for _, v := range slices.Concat(server.Env, server.Headers) {
		written = append(written, v.Value)
	}
	c := &cleaner{redactor: redactor, words: map[string]string{}}
	var hidden, filled []string
	for _, known := range slices.SortedStableFunc(
		slices.Values(slices.Concat([]string{"PROJECT=" + l.Root(), "HOME=" + machine.Home()}, launch.Known)),
		func(a, b string) int { return len(valueOf(b)) - len(valueOf(a)) },
	) {
		name, value, _ := strings.Cut(known, "=")
		reference, isWord := "${"+name+"}", wordOrReference().FindString(value) == value
		// These are in the project's files already, and another machine may not take the default.
		inProject := func(text config.Text) bool {
			return strings.Contains(text.V, ":-"+value+"}") || isWord && text.V == value
		}
		filled = append(filled, reference, value)
		switch {
		case len(value) < shortest || !config.IsVariableName(name) || slices.ContainsFunc(written, inProject):
		case !isWord:
			hidden = append(hidden, value, reference)
		case c.words[value] == "":
			c.words[value] = reference
		}
	}
	c.hide, c.fill = strings.NewReplacer(hidden...), strings.NewReplacer(filled...)
	return c
}

func valueOf(pair string) string {
	_, value, _ := strings.Cut(pair, "=")
	return value
}

// clean returns some JSON as the lock holds it. That is locked, if it says the same on this
// machine: a variable's value may be a word that the server would have used anyway.
func (c *cleaner) clean(json, locked string) string {
	names := map[string]bool{}
	said := replaceInText(gjson.Parse(redact.Anonymous(string(c.redactor.With().JSON([]byte(json))))), false, func(text string, isName bool) string {
		names[text] = names[text] || isName
		return freshFolder().ReplaceAllLiteralString(text, config.TempReference)
	})
	cleaned := replaceInText(gjson.Parse(said), false, func(text string, isName bool) string { return c.withReferences(text, isName, names) })
	fill := func(text string, _ bool) string { return c.fill.Replace(text) }
	if locked != "" && (canon.Equal(locked, cleaned) || canon.Equal(replaceInText(gjson.Parse(locked), false, fill), said)) {
		return locked
	}
	return cleaned
}

// withReferences replaces a plain word only where it stands whole in prose, and is none of the definition's own names.
func (c *cleaner) withReferences(text string, isName bool, names map[string]bool) string {
	text = c.hide.Replace(text)
	if isName || len(c.words) == 0 {
		return text
	}
	return wordOrReference().ReplaceAllStringFunc(text, func(word string) string {
		if names[word] {
			return word
		}
		return cmp.Or(c.words[word], word)
	})
}

// catalog returns a listing as the lock holds it, with its tools in their order.
func (c *cleaner) catalog(listed *trace.Catalog, locked *Server) *trace.Catalog {
	out, instructions := &trace.Catalog{Server: listed.Server, Incomplete: c.redactor.Text(listed.Incomplete)}, ""
	if locked.Catalog != nil {
		instructions = wire.Quote(locked.Catalog.Instructions)
	}
	out.Instructions = gjson.Parse(c.clean(wire.Quote(listed.Instructions), instructions)).Str
	for _, tool := range listed.Tools {
		out.Tools = append(out.Tools, c.tool(tool, locked))
	}
	for _, tool := range listed.Repeated {
		out.Repeated = append(out.Repeated, c.tool(tool, locked))
	}
	return out
}

// tool takes only a secret out of the name, since rules go by that.
func (c *cleaner) tool(listed trace.Tool, locked *Server) trace.Tool {
	was := locked.tool(redact.Anonymous(c.redactor.With().Text(listed.Name)))
	named, _ := sjson.Set(c.clean(string(listed.Definition), string(was.Definition)), "name", was.Name) // the path is valid
	definition := definitionOf("name", was.Name, definitionNode("name", []byte(named)))
	if canon.Equal(string(was.Definition), string(definition)) {
		return was
	}
	return trace.Tool{Name: was.Name, Definition: definition}
}

// replaceInText rewrites the text values of some JSON and the names of
// properties. It leaves other keys, and a schema's own words, as they are.
func replaceInText(value gjson.Result, isName bool, replace func(text string, isName bool) string) string {
	if value.Type == gjson.String {
		return wire.Quote(replace(value.Str, isName))
	}
	if value.Type != gjson.JSON {
		return value.Raw
	}
	var parts []string
	value.ForEach(func(key, inner gjson.Result) bool {
		switch {
		case value.IsArray():
			parts = append(parts, replaceInText(inner, isName, replace))
		case slices.Contains([]string{"type", "$ref", "$schema"}, key.Str) && !inner.IsObject():
			parts = append(parts, key.Str, inner.Raw)
		case key.Str == "properties" && inner.IsObject():
			var renamed []string
			for name, schema := range inner.ForEach {
				renamed = append(renamed, replace(name.Str, true), replaceInText(schema, false, replace))
			}
			parts = append(parts, key.Str, wire.Object(renamed...))
		default:
			parts = append(parts, key.Str, replaceInText(inner, slices.Contains([]string{"name", "required", "enum"}, key.Str), replace))
		}
		return true
	})
	if value.IsArray() {
		return wire.Array(parts...)
	}
	return wire.Object(parts...)
}
