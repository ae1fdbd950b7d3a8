package generated

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/lazy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Capture says how a scenario takes a value from the answer that gives it.
type Capture struct {
	// Path is a JSONPath, as a step's capture reads it.
	Path string
	// Matches, if set, is an expression whose group is the value within the text there.
	Matches string
	// AsNumber turns that text into a JSON number.
	AsNumber bool
}

// Text returns the value as it was recorded.
func (v *Value) Text() string { return v.text }

// Name returns a plain name for the value.
func (v *Value) Name() string {
	key := nameOf(v.at.key)
	if v.text != v.whole && !keyLabel(v.at).id || len(key) == 0 || v.at.key == "text" {
		key = name{"id"}
		if isTime(v.kind) {
			key = name{"time"}
		}
	}
	if len(key) == 1 && key[0] == "id" && v.thing != "" {
		key = name{v.thing, "id"}
	}
	return strings.Join(key, "_")
}

var inBlock = lazy.Regexp(`^\.contents?\[\d+\](?:\.resource)?\.text`)

// Capture returns how to take the value from the call that gave it, as a JSON
// number or as text. It fails for a value that is only the name of a member.
func (v *Value) Capture(from *trace.Call, number bool) (Capture, bool) {
	c, text, start := Capture{Path: "$" + v.at.path}, v.whole, v.start
	answer := cmp.Or(from.Result, from.Error)
	block := inBlock().FindString(v.at.path)
	if block != "" && (block != v.at.path || v.at.isKey) {
		texts := len(gjson.Get(answer, "content.#.text").Array()) + len(gjson.Get(answer, "contents.#.text").Array()) + len(gjson.Get(answer, "content.#.resource.text").Array())
		c.Path = "$.json" + strings.TrimPrefix(v.at.path, block)
		if texts > 1 || v.at.isKey {
			c.Path, text = "$"+block, gjson.Get(answer, strings.NewReplacer("[", ".", "]", "").Replace(block[1:])).Str
			key := max(0, strings.Index(text, `"`+v.at.key+`"`))
			start = key + strings.Index(text[key:], v.text)
		}
	} else if v.at.isKey {
		return c, false
	}
	if start < 0 || !strings.HasPrefix(text[start:], v.text) {
		return c, false
	}
	if text == v.text && v.at.number == number {
		return c, true
	}
	c.AsNumber, c.Matches = number, v.expression(text, start)
	return c, c.Matches != ""
}

// expression finds the value by the words before it, which hold nothing that is generated.
func (v *Value) expression(text string, start int) string {
	const mostWords, mostSkipped = 24, 1000
	if text == v.text {
		return "(.+)"
	}
	cue := text[max(0, start-mostWords):start]
	if i := strings.LastIndexAny(cue, digits+"\n"); i >= 0 || start > mostWords {
		cue = cue[span(cue, i+1, func(c byte) bool { return inWord(c) || c >= 0x80 }):]
	}
	lead := regexp.QuoteMeta(cue)
	if start == 0 {
		lead = "^"
	}
	for skipped, at := range regexp.MustCompile(lead+"("+class(v.kind)+")").FindAllStringSubmatchIndex(text, mostSkipped) {
		switch {
		case at[2] != start || at[3] != start+len(v.text):
		case skipped == 0:
			return lead + "(" + class(v.kind) + ")"
		default:
			return fmt.Sprintf("(?s)(?:%s(?:%s).*?){%d}%[1]s(%[2]s)", lead, class(v.kind), skipped)
		}
	}
	return ""
}
