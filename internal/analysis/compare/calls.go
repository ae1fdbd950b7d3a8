package compare

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Calls returns the calls that were sent to a server. One that took several
// round trips comes once, with its last answer.
func Calls(t *trace.Trace) []*trace.Call {
	var calls []*trace.Call
	awaitingInput := map[string]*trace.Call{}
	for _, c := range t.Calls() {
		first := awaitingInput[c.Name()]
		switch {
		case c.RequestID == "":
			continue
		case first != nil && c.Continues():
			first.End, first.Result, first.Error, first.Outcome, first.Reason = c.End, c.Result, c.Error, c.Outcome, c.Reason
		default:
			first = new(*c)
			calls = append(calls, first)
		}
		delete(awaitingInput, c.Name())
		if gjson.Get(c.Result, "resultType").Str == "input_required" {
			awaitingInput[c.Name()] = first
		}
	}
	return calls
}

// Subject names a call, with its arguments.
func Subject(server string, c *trace.Call) string {
	named := *c
	named.Server = server
	return strings.TrimSuffix(named.Name()+" "+canon.JSON(cmp.Or(c.Arguments(), "{}"), canon.Ignore{}), " {}")
}

func requestKey(c *trace.Call, ignore canon.Ignore) string {
	ignore = ignore.Or(ignore.At("arguments")).Or(ignore.At("params").At("arguments"))
	return c.Method + " " + c.Target + " " + canon.JSON(cmp.Or(c.Arguments(), "{}"), ignore)
}

// volatileFields is what varies with the era or the moment, and no caller relies on.
var volatileFields = sync.OnceValue(func() canon.Ignore {
	ignore, _ := canon.ParseIgnore([]string{"$._meta", "$.resultType", "$.ttlMs", "$.cacheScope", "$.isError", "$..annotations.lastModified"})
	return ignore
})

// Call compares two answers to one request.
func Call(subject string, before, after *trace.Call, ignore canon.Ignore) []Change {
	return compareCalls(subject, before, after, ignore).list
}

func compareCalls(subject string, before, after *trace.Call, ignore canon.Ignore) changeList {
	c := changeList{subject: subject}
	switch was, is := outcomeText(before), outcomeText(after); {
	case before.Outcome == trace.OK && after.Outcome != trace.OK:
		c.add(Breaking, was, is, "now fails")
	case before.Outcome != trace.OK && after.Outcome == trace.OK:
		c.add(Compatible, was, is, "now succeeds")
	case before.Outcome != after.Outcome:
		c.add(Answer, was, is, "fails in another way")
	case before.Outcome == trace.Unavailable:
		// Only the exit status tells one crash from another.
		if _, exit, _ := strings.Cut(before.Reason, ": "); !strings.HasSuffix(masked(after.Reason), masked(exit)) {
			c.add(Answer, was, is, "ends in another way")
		}
	case before.Outcome != trace.Timeout && !before.Withheld() && !after.Withheld():
		c.answers(before, after, ignore.Or(ignore.At("result")).Or(ignore.At("error")).Or(volatileFields()))
	}
	return c
}

func outcomeText(c *trace.Call) string {
	return strings.TrimSuffix(string(c.Outcome)+": "+c.Reason, ": ")
}

func (c *changeList) answers(before, after *trace.Call, ignore canon.Ignore) {
	was, is := answer(before), answer(after)
	oneKey := shareAKey(was, is)
	for _, d := range canon.Diff(was, is, ignore, nil) {
		switch likeness := likenessOf(d, oneKey); {
		case likeness == same:
		case likeness == unknown:
			c.hiddenAt(d.Path)
		case d.Want == "" && !strings.HasSuffix(d.Path, "]"):
			// More content is more for the model to read, but a new field harms nobody.
			c.add(Compatible, "", d.Got, "%s is new", d.Path)
		default:
			c.add(Answer, d.Want, d.Got, "%s", d.Path)
		}
	}
	c.gaps = slices.Compact(c.gaps)
}

// answer returns a call's result or error with the JSON in its text parsed,
// so that a difference, or an ignore path, can point inside.
func answer(c *trace.Call) string {
	text := cmp.Or(c.Result, c.Error, wire.Quote(c.Reason))
	for _, list := range []string{"content", "contents"} {
		for i, block := range slices.Backward(gjson.Get(text, list).Array()) {
			inner := strings.TrimSpace(block.Get("text").Str)
			if value := gjson.Parse(inner); (value.IsObject() || value.IsArray()) && wire.Valid([]byte(inner)) {
				text, _ = sjson.SetRaw(text, list+"."+strconv.Itoa(i)+".text", inner) // the path was just read
			}
		}
	}
	return text
}
