package canon

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Difference is a place at which two values disagree.
type Difference struct {
	// Path leads to the place, and reads back as an ignore path. It is "$" for
	// the whole value.
	Path string
	// Want and Got are the JSON on each side, or empty where there is none.
	Want, Got string
}

func (d Difference) String() string {
	return fmt.Sprintf("%s is %s, recorded %s", d.Path, shownValue(d.Got), shownValue(d.Want))
}

// shownValue leaves a long value out and never cuts it: redaction would miss half a secret.
func shownValue(value string) string {
	const longest = 200
	switch {
	case value == "":
		return "absent"
	case len(value) > longest:
		return fmt.Sprintf("a value of %d bytes", len(value))
	}
	return value
}

// Diff returns the differences between two valid JSON texts, in key order.
// There are none if their canonical forms are equal. Unless like is nil, it may
// accept another value for a string in want; it gets the text of a string, and
// the JSON of anything else.
func Diff(want, got string, ig Ignore, like func(want, got string) bool) []Difference {
	d := differ{like: like}
	d.compare(gjson.Parse(want), gjson.Parse(got), ig)
	return d.found
}

type differ struct {
	like  func(want, got string) bool
	steps []string
	found []Difference
}

func (d *differ) compare(want, got gjson.Result, ig Ignore) {
	deep := len(d.steps) >= maxDepth
	switch {
	case want.Raw == got.Raw:
	case !deep && want.IsObject() && got.IsObject():
		d.objects(sortedMembers(nil, want), sortedMembers(nil, got), ig)
	case !deep && want.IsArray() && got.IsArray():
		d.arrays(want.Array(), got.Array(), ig)
	case scalar(want) == scalar(got):
	case d.like != nil && want.Type == gjson.String && got.Exists() && d.like(want.Str, wire.Text(got)):
	default:
		d.found = append(d.found, Difference{d.path(), want.Raw, got.Raw})
	}
}

func (d *differ) objects(want, got []member, ig Ignore) {
	for len(want) > 0 || len(got) > 0 {
		var w, g, m member
		takeWant := len(got) == 0 || len(want) > 0 && want[0].key <= got[0].key
		takeGot := len(want) == 0 || len(got) > 0 && got[0].key <= want[0].key
		if takeWant {
			w, m, want = want[0], want[0], want[1:]
		}
		if takeGot {
			g, m, got = got[0], got[0], got[1:]
		}
		if inner, ignored := ig.Member(m.name); !ignored {
			d.descend(m.step(), gjson.Parse(w.value), gjson.Parse(g.value), inner)
		}
	}
}

func (d *differ) arrays(want, got []gjson.Result, ig Ignore) {
	for i := range max(len(want), len(got)) {
		var w, g gjson.Result
		if i < len(want) {
			w = want[i]
		}
		if i < len(got) {
			g = got[i]
		}
		// An ignored item still counts towards the length.
		if inner, ignored := ig.Item(i, len(want)); !ignored || w.Exists() != g.Exists() {
			d.descend("["+strconv.Itoa(i)+"]", w, g, inner)
		}
	}
}

func (d *differ) descend(step string, want, got gjson.Result, ig Ignore) {
	d.steps = append(d.steps, step)
	d.compare(want, got, ig)
	d.steps = d.steps[:len(d.steps)-1]
}

// path is dotted where it can be, and JSONPath where a name needs quotes.
func (d *differ) path() string {
	path := strings.Join(d.steps, "")
	if strings.HasPrefix(path, ".") && !strings.Contains(path, `["`) {
		return path[1:]
	}
	return "$" + path
}

// Step returns what a JSONPath gains on its way into a member.
func Step(name string) string { return member{name: name, key: wire.Quote(name)}.step() }

func (m member) step() string {
	for i, r := range m.name {
		if r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (i == 0 || r < '0' || r > '9') {
			return "[" + m.key + "]"
		}
	}
	if m.name == "" {
		return `[""]`
	}
	return "." + m.name
}

// Find returns the paths of the strings in a JSON text that pick accepts.
func Find(text string, pick func(string) bool) (paths []string) {
	var d differ
	var visit func(gjson.Result)
	visit = func(v gjson.Result) {
		if v.Type == gjson.String && pick(v.Str) {
			paths = append(paths, d.path())
		}
		if v.Type != gjson.JSON || len(d.steps) >= maxDepth {
			return
		}
		i := 0
		v.ForEach(func(key, value gjson.Result) bool {
			step := "[" + strconv.Itoa(i) + "]"
			if v.IsObject() {
				step = member{name: key.Str, key: scalar(key)}.step()
			}
			d.steps, i = append(d.steps, step), i+1
			visit(value)
			d.steps = d.steps[:len(d.steps)-1]
			return true
		})
	}
	visit(gjson.Parse(text))
	return paths
}
