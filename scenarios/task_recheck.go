package scenarios

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// A recheck is how far an update follows, on the live servers, a trial that
// still replays. If nothing differs by then, its recording stands.
type recheck uint8

const (
	// wholeTrial is for one that does not replay.
	wholeTrial recheck = iota
	// toolsOnly is for when others do not: the update then only fills the gaps.
	toolsOnly
	// withResults compares what the calls give. It repeats a write only if all writes are allowed.
	withResults
)

// rechecking is an agent's part in a recheck.
type rechecking struct {
	recheck recheck
	// confirmed says that the recording stands, unless the trial turns out stale.
	confirmed bool
	// outdated holds the words of recorded results that today's lack, such as ids.
	outdated map[string]bool
	// answers follows the ids of recordedCalls, which are held by the place of their results among the turns.
	answers       *compare.Answers
	recordedCalls map[int]*trace.Call
}

// recordedCall returns the call whose result is at a place among the turns, while results are compared. It may be nil.
func (a *agent) recordedCall(place int) *trace.Call {
	if a.recheck != withResults || !a.following {
		return nil
	}
	if a.answers == nil {
		a.readRecordedCalls()
	}
	return a.recordedCalls[place]
}

func (a *agent) readRecordedCalls() {
	var calls []*trace.Call
	catalog := &trace.Catalog{}
	a.recordedCalls = map[int]*trace.Call{}
	for at, turn := range a.recorded.Turns {
		for i, call := range turn.Calls {
			tool, place := a.offer.byName[call.Tool], at+1+i
			if tool.server == "" || !a.conv.isLive(tool.server) || !llm.IsObject(call.Arguments) || place >= len(a.recorded.Turns) {
				continue
			}
			a.recordedCalls[place] = &trace.Call{
				Method: trace.CallTool, Target: tool.Name, Params: trace.Params(trace.CallTool, tool.Name, call.Arguments),
				Outcome: trace.OK, Result: wire.TextResult(a.recorded.Turns[place].Text),
			}
			calls, catalog.Tools = append(calls, a.recordedCalls[place]), append(catalog.Tools, tool.Tool)
		}
	}
	a.answers = compare.NewAnswers(&compare.Side{Calls: calls, Catalog: catalog}, generated.Rules{})
}

// withFreshIDs gives the nth call of a recorded reply the ids that the live server has made up this time.
func (a *agent) withFreshIDs(call llm.Call, nth int) llm.Call {
	if was := a.recordedCall(len(a.history) + nth); was != nil {
		call.Arguments = a.underOwnKey(llm.Message{Text: a.answers.Follow(was).Arguments()}).Text
	}
	return call
}

// endOfRecheck says why a recheck cannot go on to the nth call of a reply, or is empty.
func (a *agent) endOfRecheck(r *callRequest, nth int) string {
	if a.recheck == wholeTrial || !a.following || !a.conv.isLive(r.server) {
		return ""
	}
	was := a.recordedCall(len(a.history) + nth)
	switch i := slices.IndexFunc(a.offer.catalogs, func(c *trace.Catalog) bool { return c.Server == r.server }); {
	case i < 0:
	case a.recheck == toolsOnly:
		return "against the live tool lists only; another update compares their results"
	case !a.suite.opts.AllowWrites && !a.conv.policy.ReadOnly(r.server, a.offer.catalogs[i].Tool(r.target)):
		return "only up to their first write; --allow-writes compares the rest"
	case r.obstacle != "":
		return "only up to a call with a secret that the model made up; --live tries the rest"
	case was != nil && a.answers.Doubt(was) != "", slices.ContainsFunc(wordsOf(r.arguments), func(word string) bool { return a.outdated[word] }):
		return "only up to a call with a value that may be an id of the earlier run; --live tries the rest"
	}
	return ""
}

// confirm ends a recheck, and returns false.
func (a *agent) confirm(howFar string) bool {
	a.confirmed = true
	a.noteOnce("trials that still replay were checked " + howFar)
	return a.end(score.TrialUndecided, "the recording stands, so the rest was not sent again", "")
}

// differsByChance reports whether, in a recheck, a result differs from the recorded one only
// in ids and times that the server made up.
func (a *agent) differsByChance(told llm.Message) bool {
	call := a.recordedCall(len(a.history))
	if call == nil {
		return false
	}
	today, was := *call, a.recorded.Turns[len(a.history)]
	today.Result = wire.TextResult(told.Text)
	changes, gaps := a.answers.Compare("", call, &today, generated.Span{From: time.Now(), To: time.Now()}) // which also learns the ids
	return len(changes)+len(gaps) == 0 && was.Failed == told.Failed && !turns.Fits(was.Text, told.Text, func(string, string) {})
}

// followRecording returns the recorded text in place of one that differs by chance, so that later
// results are compared too. The conversation is then none that took place, so no model may go on with it.
func (a *agent) followRecording(today string) string {
	was := a.recorded.Turns[len(a.history)].Text
	if a.outdated == nil {
		a.outdated = map[string]bool{}
	}
	kept := map[string]bool{}
	for _, word := range wordsOf(today) {
		kept[word] = true
	}
	for _, word := range wordsOf(was) {
		a.outdated[word] = a.outdated[word] || !kept[word]
	}
	a.confirmed, a.mayAsk = true, false
	return was
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// brokenToday reports whether a live call failed in a way that an update must not
// keep: it got no answer, or it fails where a recording that still replays has a result.
func (a *agent) brokenToday(made *trace.Call) bool {
	switch {
	case !a.suite.opts.Update || !a.conv.isLive(made.Server) || a.hasFault(made.Server):
		return false
	case made.Outcome == trace.Unavailable || made.Outcome == trace.Timeout:
		return true
	case a.recheck == wholeTrial || !a.following || made.Outcome != trace.ToolError && made.Outcome != trace.Error:
		return false
	}
	for _, was := range a.recorded.Turns[len(a.history):] { // the results of this reply's calls
		if was.Failed || was.Offer != nil {
			return !was.Failed
		}
	}
	return false
}
