package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/generated"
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

// Answers compares the answers of a recorded session with those of another, in
// their order. Generated values need only fit, and match their other uses.
type Answers struct {
	// Stored is what the other session's server gave beforehand, if it was asked.
	Stored generated.Stored

	rules   generated.Rules
	masked  map[*trace.Call]generated.Masked
	matcher generated.Matcher
	calls   []*trace.Call
	started time.Time
	// unsure holds by their masks the values that may as well be stored.
	unsure map[string]*generated.Value
	// differs holds the recorded calls that got another answer.
	differs map[*trace.Call]bool
}

// NewAnswers starts a comparison with the calls of a side.
func NewAnswers(side *Side, rules generated.Rules) *Answers {
	recorded, catalog := side.Calls, cmp.Or(side.Catalog, &trace.Catalog{})
	inAnswer := func(paths canon.Ignore) canon.Ignore { return paths.Or(paths.At("result")).Or(paths.At("error")) }
	a := &Answers{rules: generated.Rules{Mask: inAnswer(rules.Mask), Unmask: inAnswer(rules.Unmask)}, masked: map[*trace.Call]generated.Masked{}}
	a.calls, a.started, a.differs, a.unsure = recorded, side.Started, map[*trace.Call]bool{}, map[string]*generated.Value{}
	calls := make([]generated.Call, len(recorded))
	for i, c := range recorded {
		calls[i] = generated.Call{Call: c, Rules: a.rules, ReadOnly: catalog.Tool(c.Target).ReadOnly(), Tools: catalog.Tools, During: generated.SpanOf(side.Started, c)}
	}
	for i, masked := range generated.Mask(calls) {
		a.masked[recorded[i]] = masked
		for _, v := range masked.Gives {
			if v.Unsure {
				a.matcher.Recall(v.Mask(), v.Text())
				a.unsure[v.Mask()] = v
			}
		}
	}
	return a
}

// GivesUnsureID reports whether a recorded call gave an id that may as well be stored as generated.
func (a *Answers) GivesUnsureID(recorded *trace.Call) bool {
	return slices.ContainsFunc(generated.In(a.masked[recorded].Answer, a.unsure), func(v *generated.Value) bool { return !v.IsTime() })
}

// Follow returns a recorded call with the values that the other session has
// generated, in place of those that it took from earlier answers.
func (a *Answers) Follow(recorded *trace.Call) *trace.Call {
	if len(a.masked[recorded].Uses) == 0 {
		return recorded
	}
	return generated.WithRequest(recorded, a.matcher.Follow(a.masked[recorded]))
}

// Doubt says why a call, as Follow gives it, may be about another record than the recorded one was. It is empty if there is no such reason.
func (a *Answers) Doubt(recorded *trace.Call) string {
	for _, v := range a.masked[recorded].Uses {
		from, was, is := a.calls[v.Call], v.Text(), a.matcher.Given(v)
		switch {
		case is == was || v.IsTime():
		case is == "":
			return fmt.Sprintf("%s gave no id in the place of %s", from.Target, was)
		case slices.Contains(a.masked[recorded].Doubtful, v):
			return fmt.Sprintf("its %s may or may not be the id that %s gave, which is now %s", was, from.Target, is)
		case !v.Made && a.differs[from]:
			return fmt.Sprintf("%s has another answer, with %s in the place of %s", from.Target, is, was)
		}
	}
	return ""
}

// Compare returns how another answer differs from the recorded one, and what of it could not be compared.
func (a *Answers) Compare(subject string, before, after *trace.Call, during generated.Span) ([]Change, []Gap) {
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
		want, got := a.masked[before], generated.Call{Call: after, Rules: a.rules, During: during, Stored: a.Stored}
		a.matcher.Taken = generated.SpanOf(a.started, before).To
		a.matcher.KeepStored(want, got)
		if before.Result+before.Error == after.Result+after.Error {
			got.During = generated.Span{} // a replay tells the time of its recording
		}
		matched := a.matcher.Match(want.Answer, got)
		c.answers(a.matcher.Unmatched(want.Answer), matched)
		a.differs[before] = slices.ContainsFunc(c.list, func(change Change) bool { return change.Tier == Answer })
	}
	return c.list, c.gaps
}

func outcomeText(c *trace.Call) string {
	return strings.TrimSuffix(string(c.Outcome)+": "+c.Reason, ": ")
}

func (c *changeList) answers(was, is string) {
	oneKey := shareAKey(was, is)
	for _, d := range canon.Diff(was, is, canon.Ignore{}, nil) {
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
