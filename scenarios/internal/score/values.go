package score

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Values holds by name the JSON of what the steps of a round have captured, or
// "" where redaction hides which value is meant. It is nil if nothing ever is
// captured, and braces are then ordinary text.
type Values map[string]string

// Capture takes the values that a step names from its call, which may be nil.
func (v Values) Capture(paths doc.Map[Path], want *Want, call *trace.Call) {
	if len(paths) == 0 {
		return
	}
	var document any
	if call != nil && want.Admits(call) {
		document = Document(call)
	}
	for _, path := range paths {
		switch value, found := path.V.choose(document); {
		case document == nil, found == no:
			delete(v, path.Key)
		default:
			v[path.Key] = value
		}
	}
}

// Lack says why a name has no value.
func (v Values) Lack(name string) string {
	if _, hidden := v[name]; hidden {
		return "the value for {{" + name + "}}" + turnsOnHidden
	}
	return notCaptured + "{{" + name + "}}"
}

const notCaptured = "no earlier result gave a value for "

// reference matches {{name}} in JSON text, with the quotes around it if it is
// a whole string. A quote after a backslash is inside a string.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|"\{\{ ?([\w-]+) ?\}\}"(:?)|\{\{ ?([\w-]+) ?\}\}`)
})

// Fill replaces each {{name}} in compact JSON: a whole string by the value
// itself, and a part of one, or a key, by its text. If a name has no value,
// missing is that name.
func (v Values) Fill(template string) (filled, missing string) {
	return v.fill(template, true, func(text string) string { return text })
}

func (v Values) fill(template string, typed bool, escape func(string) string) (filled, missing string) {
	if v == nil {
		return template, ""
	}
	filled = reference().ReplaceAllStringFunc(template, func(match string) string {
		groups := reference().FindStringSubmatch(match)
		whole, colon, name := groups[1] != "", groups[2], groups[1]+groups[3]
		if name == "" {
			return match
		}
		if v[name] == "" {
			missing = cmp.Or(missing, name)
		}
		quoted := wire.Quote(escape(wire.Text(gjson.Parse(v[name]))))
		switch {
		case !whole:
			return quoted[1 : len(quoted)-1]
		case typed && colon == "":
			return v[name]
		}
		return quoted + colon
	})
	return filled, missing
}

// inPath escapes text for a JSONPath's string, in either kind of quotes.
var inPath = strings.NewReplacer(`\`, `\\`, `'`, `\u0027`, `"`, `\u0022`, "\n", `\n`).Replace

// Filled returns what is wanted once each {{name}} is replaced. If a name has no
// value, missing is that name. A path or a schema may then be invalid.
func (w *Want) Filled(v Values) (_ *Want, missing string, _ error) {
	if v == nil || !w.templated {
		return w, "", nil
	}
	var errs []error
	fill := func(template string, typed bool, escape func(string) string) string {
		filled, name := v.fill(template, typed, escape)
		missing = cmp.Or(missing, name)
		return filled
	}
	asIs := func(text string) string { return text }
	fillText := func(text string, escape func(string) string) string {
		return gjson.Parse(fill(wire.Quote(text), false, escape)).Str
	}
	fillTexts := func(texts []doc.At[string]) []doc.At[string] {
		texts = slices.Clone(texts)
		for i := range texts {
			texts[i].V = fillText(texts[i].V, asIs)
		}
		return texts
	}
	fillPaths := func(values PathValues) (filled PathValues) {
		for _, pv := range values {
			path, err := parsePath(pv.path.Pos, fillText(pv.path.text, inPath))
			filled, errs = append(filled, pathValue{path, fill(pv.value, true, asIs)}), append(errs, err)
		}
		return filled
	}
	out := *w
	out.Contains, out.Lacks, out.Matches, out.JSON = fillTexts(w.Contains), fillTexts(w.Lacks), nil, fillPaths(w.JSON)
	for _, kind := range out.heardKinds() {
		m := **kind.want
		m.Contains, m.JSON = fillTexts(m.Contains), fillPaths(m.JSON)
		*kind.want = &m
	}
	out.Equals.V = fillText(w.Equals.V, asIs)
	for _, re := range w.Matches {
		compiled, err := regexp.Compile(fillText(re.String(), regexp.QuoteMeta))
		hidden := redact.HasPlaceholder(fillText(re.String(), asIs))
		out.Matches, errs = append(out.Matches, Regexp{compiled, re.pos, hidden}), append(errs, err)
	}
	if w.Schema != nil {
		out.Schema = &Schema{pos: w.Schema.pos, text: fill(w.Schema.text, true, asIs)}
		errs = append(errs, out.Schema.compile())
	}
	return &out, missing, errors.Join(errs...)
}
