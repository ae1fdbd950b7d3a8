package score

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// SweptLimits are the isolation limits that a sweep applies to every fault.
// The others speak of how a server behaves, which an injected fault overrides.
var SweptLimits = []string{"unaffected", "fails_within", "recovers_within", "max_restarts"}

// Swept reports whether a limit is one of SweptLimits.
func Swept(d result.Dimension, key string) bool {
	return d == result.Isolation && slices.Contains(SweptLimits, key)
}

// Cell compares a run in which one server was faulted with the clean run. It
// also returns the limits that the run had evidence for.
func Cell(expect Expect, e Evidence, clean *trace.Trace, server string) (cell result.Cell, applied []string) {
	j := judgeAll(Plan{Expect: expect.Keep(Swept)}, e)
	cell = result.Cell{Server: server, Fired: len(j.notesOf(trace.Injected)) > 0}
	if !cell.Fired {
		return cell, nil
	}
	if longest, what := j.longestHold(); what != "" && len(j.failures()) > 0 {
		cell.Surfaced = new(result.ToMillis(longest))
	}
	if longest, failed, ok := j.slowestRecovery(); failed != "" && ok {
		cell.Recovered = new(result.ToMillis(longest))
	}
	if lost := j.lostSince(indexTrace(clean), server); len(lost) > 0 {
		cell.Lost = len(lost)
		cell.Reason = j.Redactor.Text(fmt.Sprintf("lost %s on other servers: %s", words.Count(len(lost), "call"), lost[0].Reason))
	}
	// A fault on every start never lifts, so there is no recovery to time.
	_, started := j.first(trace.Ready, server)
	for _, v := range j.verdicts {
		if v.noEvidence || v.Name == "unaffected "+server || v.Name == "recovers_within" && !started {
			continue
		}
		applied = append(applied, v.Name)
		if c := j.publish(v); !c.Passed && cell.Reason == "" {
			cell.Reason = fmt.Sprintf("%s: expected %s, got %s", c.Name, c.Expected, c.Actual)
		}
	}
	cell.Passed = cell.Reason == ""
	return cell, applied
}

// lostSince returns the calls, on servers other than the faulted one, that were
// answered in the clean run and ended otherwise in this one.
func (s *indexedTrace) lostSince(clean *indexedTrace, faulted string) []*call {
	before := map[int]*call{}
	for _, c := range clean.calls {
		before[c.Step] = c
	}
	var lost []*call
	for _, c := range s.calls {
		if was := before[c.Step]; c.Server != faulted && was != nil && was.answered() && c.Outcome != was.Outcome {
			lost = append(lost, c)
		}
	}
	return lost
}
