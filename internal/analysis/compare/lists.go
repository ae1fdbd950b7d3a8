package compare

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A List is one listing of a server's prompts, resources or resource templates.
type List struct {
	Kind    client.ListKind
	Entries []gjson.Result
	// Incomplete says why entries may be missing.
	Incomplete string
	// After counts the calls that the server had got before.
	After int
}

// addLists gives each side the first listing of each kind.
func addLists(t *trace.Trace, of func(server string) *Side) {
	const unfinished = "the client never asked for the next page"
	for _, c := range t.Requests(trace.ClientSide) {
		k := slices.IndexFunc(client.ListKinds, func(kind client.ListKind) bool { return kind.Method == c.Method })
		if k < 0 || c.Outcome != trace.OK {
			continue
		}
		side, later := of(c.Server), gjson.Get(c.Params, "cursor").Type == gjson.String
		list := side.list(client.ListKinds[k])
		if list == nil && !later {
			list = &List{Kind: client.ListKinds[k]}
			for _, call := range side.Calls {
				if call.Start < c.Start || t.Origin == trace.Recorded && call.RequestEvent < c.RequestEvent {
					list.After++
				}
			}
			side.Lists = append(side.Lists, list)
		} else if list == nil || !later || list.Incomplete == "" {
			continue
		}
		list.Entries, list.Incomplete = append(list.Entries, gjson.Get(c.Result, list.Kind.Member).Array()...), ""
		if gjson.Get(c.Result, "nextCursor").Str != "" {
			list.Incomplete = unfinished
		}
	}
}

func (s *Side) list(kind client.ListKind) *List {
	for _, list := range s.Lists {
		if list.Kind == kind {
			return list
		}
	}
	return nil
}

// byKey returns the entries by their name or URI. Those that differ only in a generated id come in their order.
func (l *List) byKey() map[string][]gjson.Result {
	entries := map[string][]gjson.Result{}
	for _, entry := range l.Entries {
		key := entry.Get(l.Kind.Key).Str
		if l.Kind == client.Resources {
			key = generated.Shape(key)
		}
		entries[key] = append(entries[key], entry)
	}
	return entries
}

// AddList compares two listings of one kind.
func (r *Report) AddList(server string, before, after *List) {
	noun := before.Kind.Noun
	if why := cmp.Or(before.Incomplete, after.Incomplete); why != "" {
		r.Gaps = append(r.Gaps, Gap{Subject: server, Reason: "a list of " + noun + "s is incomplete: " + why})
	}
	was, is := before.byKey(), after.byKey()
	for _, key := range ordered.Keys(was, is) {
		c := changeList{subject: server + " " + noun + " " + key}
		switch common := min(len(was[key]), len(is[key])); {
		case len(was[key]) > common && after.Incomplete == "":
			c.add(Breaking, "", "", "the %s is gone", noun)
		case len(is[key]) > common && before.Incomplete == "":
			c.add(Compatible, "", "", "the %s is new", noun)
		case common == 1:
			c.entry(was[key][0], is[key][0])
		}
		r.Changes, r.Listed = append(r.Changes, c.list...), r.Listed+min(len(was[key]), len(is[key]))
		r.subjects = append(r.subjects, c.subject)
	}
}

func (c *changeList) entry(before, after gjson.Result) {
	was, is := before.Map(), after.Map()
	for _, field := range ordered.Keys(was, is) {
		switch a, b := was[field], is[field]; {
		case canon.Equal(a.Raw, b.Raw), generated.Shape(a.Raw) == generated.Shape(b.Raw), among("uri size _meta", field):
		case field == "arguments":
			c.arguments(a.Array(), b.Array())
		case among("name title description", field):
			c.add(Description, a.Raw, b.Raw, "the %s changed", field)
		case field == "mimeType" && a.Exists():
			c.add(Breaking, a.Raw, b.Raw, "its MIME type changed")
		default:
			c.add(Compatible, a.Raw, b.Raw, "%s changed", field)
		}
	}
}

func (c *changeList) arguments(before, after []gjson.Result) {
	byName := func(arguments []gjson.Result) map[string]gjson.Result {
		all := map[string]gjson.Result{}
		for _, argument := range arguments {
			all[argument.Get("name").Str] = argument
		}
		return all
	}
	was, is := byName(before), byName(after)
	for _, name := range ordered.Keys(was, is) {
		a, b := was[name], is[name]
		switch required := b.Get("required").Bool(); {
		case !b.Exists():
			c.add(Breaking, "", "", "the argument %s is gone", name)
		case required && !a.Get("required").Bool():
			c.add(Breaking, "", "", "the argument %s is now required", name)
		case !a.Exists():
			c.add(Compatible, "", "", "the argument %s is new", name)
		case !required && a.Get("required").Bool():
			c.add(Compatible, "", "", "the argument %s is no longer required", name)
		}
		for _, field := range []string{"title", "description"} {
			if a.Exists() && b.Exists() && !canon.Equal(a.Get(field).Raw, b.Get(field).Raw) {
				c.add(Description, a.Get(field).Raw, b.Get(field).Raw, "the %s of the argument %s changed", field, name)
			}
		}
	}
}
