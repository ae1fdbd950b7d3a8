package fuzz

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/inputs"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A tool that looks something up refuses every id that is made up, and the rest
// of its code never runs. So it is given one from another tool's result.

// A link is a place in the result of an input.
type link struct {
	from *input
	// keys lead to it, through the first item of each list.
	keys []string
	// example is what stood there when it was found.
	example any
}

// firstItem is the key of a list's first item.
const firstItem = "\x00"

// data returns the part of a result that holds values, and its name in a scenario's paths.
func data(s *sent) (value gjson.Result, name string) {
	if structured := gjson.Get(s.Result, "structuredContent"); structured.Exists() {
		return structured, "structuredContent"
	}
	if texts := gjson.Get(s.Result, `content.#(type=="text")#.text`).Array(); len(texts) == 1 && gjson.Valid(texts[0].Str) {
		value = gjson.Parse(texts[0].Str)
	}
	return value, "json"
}

// valueIn returns the text or number at the link's place, or nil.
func (l *link) valueIn(s *sent) any {
	value, _ := data(s)
	for _, key := range l.keys {
		if key == firstItem {
			key = "0"
		}
		value = value.Get(gjson.Escape(key))
	}
	switch {
	case s.Outcome != trace.OK:
	case value.Type == gjson.String:
		return value.Str
	case value.Type == gjson.Number:
		return json.Number(value.Raw)
	}
	return nil
}

func (l *link) jsonPath(s *sent) string {
	_, path := data(s)
	for _, key := range l.keys {
		switch {
		case key == firstItem:
			path += "[0]"
		case key != "" && strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz_") == "":
			path += "." + key
		default:
			path += "[" + wire.Quote(key) + "]"
		}
	}
	return "$." + path
}

func linksIn(s *sent) (links []*link) {
	const deepest, most = 4, 100
	var walk func(value gjson.Result, keys []string)
	walk = func(value gjson.Result, keys []string) {
		switch l := (&link{from: s.input, keys: slices.Clone(keys)}); {
		case len(keys) > deepest || len(links) == most:
		case value.IsArray():
			walk(value.Get("0"), append(keys, firstItem))
		case value.IsObject():
			for key, inner := range value.ForEach {
				walk(inner, append(keys, key.Str))
			}
		case l.valueIn(s) != nil:
			l.example = l.valueIn(s)
			links = append(links, l)
		}
	}
	value, _ := data(s)
	walk(value, nil)
	return links
}

// mayServe reports whether an argument can be given the link's value. A write
// is given only what a write of this run has returned.
func (l *link) mayServe(t *tool, argument string) bool {
	return l.from.tool != t && (!t.writes || l.from.tool.writes) && t.schema.Takes(argument, l.example)
}

// key returns the words of the name that the value stands under.
func (l *link) key() []string {
	// The Python SDK puts a bare value under the key result.
	if n := len(l.keys); n > 0 && l.keys[n-1] != "result" && l.keys[n-1] != firstItem {
		return inputs.Words(l.keys[n-1])
	}
	return []string{"id"}
}

// fit says how likely the link is to be what an argument wants. It is zero for not at all.
func (l *link) fit(t *tool, argument string) int {
	if !l.mayServe(t, argument) {
		return 0
	}
	wanted, key := inputs.Words(argument), l.key()
	if len(wanted) == 0 || len(key) == 0 || wanted[len(wanted)-1] != key[len(key)-1] && !slices.Contains([]string{"id", "name", "key"}, key[len(key)-1]) {
		return 0
	}
	// So issue_id fits the id that create_issue gives, and so does the id of get_issue.
	around := strings.ToLower(l.from.tool.Name + " " + strings.Join(l.keys, " "))
	fit := 0
	for _, word := range wanted {
		if strings.Contains(around, word) || slices.Contains(key, word) {
			fit += 4
		}
	}
	for _, word := range inputs.Words(t.Name) {
		if fit > 0 && strings.Contains(around, word) {
			fit++
		}
	}
	return fit
}

// input returns a case, with a link for each argument that it leaves plain.
func (t *tool) input(args inputs.Arguments) *input {
	in := &input{tool: t, args: args, links: maps.Clone(t.links)}
	maps.DeleteFunc(in.links, func(name string, _ *link) bool { return inputs.JSON(args[name]) != inputs.JSON(t.plain[name]) })
	return in
}

func (in *input) linked() []string { return slices.Sorted(maps.Keys(in.links)) }

// findLinks sends each tool its plain arguments, the reads first, on a server
// that nothing has changed yet. Those that are refused get the others' values.
func (r *run) findLinks(ctx context.Context) {
	for _, t := range slices.Concat(r.those(false), r.those(true)) {
		r.tryLinks(ctx, t, nil)
	}
	for known := 0; known < len(r.links); {
		fresh := r.links[known:]
		known = len(r.links)
		isFresh := func(l *link) bool { return slices.Contains(fresh, l) }
		for _, t := range r.tools {
			for _, links := range t.choices(r.links[:known]) {
				if !t.works && slices.ContainsFunc(slices.Collect(maps.Values(links)), isFresh) {
					r.tryLinks(ctx, t, links)
				}
			}
		}
	}
}

func (r *run) tryLinks(ctx context.Context, t *tool, links map[string]*link) {
	if s := r.try(ctx, &input{tool: t, args: t.plain, links: links}); s != nil && s.valid && s.Outcome == trace.OK {
		t.works, t.links = true, links
		r.links = append(r.links, linksIn(s)...)
	}
}

// choices returns a few ways to link the tool's plain arguments, the likeliest first.
func (t *tool) choices(all []*link) []map[string]*link {
	const perArgument, most = 3, 12
	if t.works {
		return nil
	}
	choices := []map[string]*link{{}}
	for _, name := range slices.Sorted(maps.Keys(t.plain)) {
		fitting := slices.DeleteFunc(slices.Clone(all), func(l *link) bool { return l.fit(t, name) == 0 })
		slices.SortStableFunc(fitting, func(a, b *link) int { return b.fit(t, name) - a.fit(t, name) })
		var longer []map[string]*link
		for _, choice := range choices {
			for _, l := range fitting[:min(len(fitting), perArgument)] {
				linked := maps.Clone(choice)
				linked[name] = l
				longer = append(longer, linked)
			}
			longer = append(longer, choice)
		}
		choices = longer[:min(len(longer), most)]
	}
	// A name such as source or parent does not say that it wants an id.
	ids := slices.DeleteFunc(slices.Clone(all), func(l *link) bool { return !slices.Contains(l.key(), "id") })
	for _, l := range ids[:min(len(ids), most)] {
		linked := maps.Clone(choices[0])
		for name := range t.plain {
			if linked[name] == nil && l.mayServe(t, name) {
				linked[name] = l
			}
		}
		if len(linked) > len(choices[0]) {
			choices = append(choices, linked)
		}
	}
	return choices
}
