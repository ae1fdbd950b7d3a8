package scenarios

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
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
}

// endOfRecheck says why a recheck cannot go on to a call, or is empty.
func (a *agent) endOfRecheck(r *callRequest) string {
	if a.recheck == wholeTrial || !a.following || !a.conv.isLive(r.server) {
		return ""
	}
	switch i := slices.IndexFunc(a.offer.catalogs, func(c *trace.Catalog) bool { return c.Server == r.server }); {
	case i < 0:
	case a.recheck == toolsOnly:
		return "against the live tool lists only; another update compares their results"
	case !a.suite.opts.AllowWrites && !a.conv.policy.ReadOnly(r.server, a.offer.catalogs[i].Tool(r.target)):
		return "only up to their first write; --allow-writes compares the rest"
	case slices.ContainsFunc(wordsOf(r.arguments), func(word string) bool { return a.outdated[word] }):
		return "only up to a call with an id or a time that the server makes up anew; --live tries the rest"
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
	if a.recheck == wholeTrial || !a.following || len(a.history) >= len(a.recorded.Turns) {
		return false
	}
	was := a.recorded.Turns[len(a.history)]
	if was.Text == told.Text || was.Failed != told.Failed {
		return false
	}
	asCall := func(text string) generated.Call {
		return generated.Call{Call: &trace.Call{Method: trace.CallTool, Params: trace.Params(trace.CallTool, "", "{}"), Result: wire.TextResult(text)}}
	}
	masked := generated.Mask([]generated.Call{asCall(was.Text)})[0].Answer
	return new(generated.Matcher).Match(masked, asCall(told.Text)) == masked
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
