package generated

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Rules say by path, from the top of an answer, what to mask besides the
// generated values, and where to mask nothing.
type Rules struct{ Mask, Unmask canon.Ignore }

// maxDepth bounds a walk. What is deeper stays as it is written.
const maxDepth = 100

// volatile is what varies with the era or the moment, and no caller relies on.
var volatile = sync.OnceValue(func() canon.Ignore {
	ignore, _ := canon.ParseIgnore([]string{
		"$._meta", "$.resultType", "$.ttlMs", "$.cacheScope", "$.*[*].annotations.lastModified", "$.messages[*].content.annotations.lastModified",
	})
	return ignore
})

// Answer returns what counts of a call's result or error, with the JSON in its
// text parsed, so that a difference or a path can point inside.
func Answer(c *trace.Call) string {
	return parseTexts(gjson.Parse(cmp.Or(c.Result, c.Error, wire.Quote(c.Reason))), "", volatile())
}

func parseTexts(v gjson.Result, path string, dropped canon.Ignore) string {
	const deepest = 5
	switch inner := strings.TrimSpace(v.Str); {
	case path == ".content[].text" || path == ".contents[].text" || path == ".content[].resource.text":
		if (strings.HasPrefix(inner, "{") || strings.HasPrefix(inner, "[")) && wire.Valid([]byte(inner)) {
			return inner
		}
	case path == ".structuredContent" || strings.Count(path, ".") >= deepest:
	case v.IsArray() && !strings.HasSuffix(path, "]"):
		var items []string
		for _, item := range v.Array() {
			within, _ := dropped.Item(0, 1)
			items = append(items, parseTexts(item, path+"[]", within))
		}
		return wire.Array(items...)
	case v.IsObject():
		var members []string
		for key, value := range v.ForEach {
			if within, drop := dropped.Member(key.Str); !drop && (path != "" || key.Str != "isError" || value.Bool()) {
				members = append(members, key.Raw+":"+parseTexts(value, path+"."+key.Str, within))
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	return v.Raw
}

// Request returns a call's arguments or, for a read, its URI as a JSON string.
func Request(c *trace.Call) string {
	if c.Method == trace.ReadResource {
		return wire.Quote(c.Target)
	}
	return c.Arguments()
}

// WithRequest returns a copy of a call that has another Request.
func WithRequest(c *trace.Call, request string) *trace.Call {
	out := *c
	switch {
	case request == Request(c):
	case c.Method == trace.ReadResource:
		out.Target = gjson.Parse(request).Str
		out.Params = trace.Params(c.Method, out.Target, "")
	default:
		out.Params = trace.Params(c.Method, c.Target, request)
	}
	return &out
}

// A place is where a value stands in an answer or a request.
type place struct {
	Rules
	path string
	// key is the nearest member's name, and parent the one above it.
	key, parent string
	// owner is the id of the object that holds the member, if it has one.
	owner            string
	masked, unmasked bool
	// isKey marks the name of a member, as against its value.
	isKey bool
	// number marks a JSON number.
	number bool
	depth  int
}

func (p place) member(owner, name string) place {
	in := place{path: p.path + canon.Step(name), key: name, parent: p.key, owner: owner, depth: p.depth + 1}
	in.Mask, in.masked = p.Mask.Member(name)
	in.Unmask, in.unmasked = p.Unmask.Member(name)
	return in
}

func (p place) item(i, length int) place {
	in := place{path: p.path + "[" + strconv.Itoa(i) + "]", key: p.key, parent: p.parent, depth: p.depth + 1}
	in.Mask, in.masked = p.Mask.Item(i, length)
	in.Unmask, in.unmasked = p.Unmask.Item(i, length)
	return in
}

// rewrite returns v with what leaf gives for each scalar, key and masked value.
// Structured content is visited first, as it is the surest source of a value.
func rewrite(v gjson.Result, at place, leaf func(place, gjson.Result) string) string {
	at.number = v.Type == gjson.Number
	switch {
	case at.masked:
		return leaf(at, v)
	case at.unmasked || at.depth >= maxDepth:
		return v.Raw
	case v.IsArray():
		items := v.Array()
		out := make([]string, len(items))
		for i, item := range items {
			out[i] = rewrite(item, at.item(i, len(items)), leaf)
		}
		return wire.Array(out...)
	case v.IsObject():
		var out []string
		owner := ownerOf(v)
		for _, m := range membersOf(v, at.depth == 0) {
			key := leaf(place{path: at.path, isKey: true}, m.key)
			out = append(out, key+":"+rewrite(m.value, at.member(owner, m.key.Str), leaf))
		}
		return "{" + strings.Join(out, ",") + "}"
	}
	return leaf(at, v)
}

type member struct{ key, value gjson.Result }

func membersOf(object gjson.Result, top bool) (members []member) {
	for key, value := range object.ForEach {
		if top && key.Str == "structuredContent" {
			members = slices.Insert(members, 0, member{key, value})
		} else {
			members = append(members, member{key, value})
		}
	}
	return members
}

func typeOf(v gjson.Result) string {
	switch {
	case v.IsArray():
		return "list"
	case v.IsObject():
		return "object"
	case v.IsBool():
		return "boolean"
	}
	return strings.ToLower(v.Type.String())
}

// requote returns a string's JSON with another text. It keeps the JSON as it is
// written where it can, since decoding makes all broken characters look alike.
func requote(v gjson.Result, text string) string {
	if text == v.Str {
		return v.Raw
	}
	return wire.Quote(text)
}
