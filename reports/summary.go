package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
)

// This file holds the figures and wording that the formats share.

// A tally counts the checks of one dimension.
type tally struct{ held, total int }

func (t tally) String() string {
	return words.Commas(t.held) + " of " + words.Count(t.total, "check") + " held"
}

func (t tally) share() string { return words.Commas(t.held) + " of " + words.Commas(t.total) }

// score rounds down, so that it is 100 only if every check held.
func (t tally) score() int { return t.held * 100 / t.total }

// dimensions lists them in the order in which they are shown.
func dimensions() []result.Dimension { return append(slices.Clone(result.Scored), result.Steps) }

func tallies(scenarios ...*result.Scenario) map[result.Dimension]tally {
	all := map[result.Dimension]tally{}
	for _, s := range scenarios {
		for i := range s.Checks {
			t := all[s.Checks[i].Dimension]
			t.total++
			if s.Checks[i].Passed {
				t.held++
			}
			all[s.Checks[i].Dimension] = t
		}
	}
	return all
}

// verdicts counts scenarios by how they ended.
func verdicts(scenarios []*result.Scenario) (passed, failed, errored int) {
	for _, s := range scenarios {
		switch {
		case s.Error != "":
			errored++
		case s.Passed:
			passed++
		default:
			failed++
		}
	}
	return passed, failed, errored
}

// headline is such as "12 scenarios: 11 passed, 1 failed".
func headline(run *result.Run) string {
	passed, failed, errored := verdicts(run.Scenarios)
	line := fmt.Sprintf("%s: %s passed", words.Count(len(run.Scenarios), "scenario"), words.Commas(passed))
	if failed > 0 {
		line += ", " + words.Commas(failed) + " failed"
	}
	if errored > 0 {
		line += ", " + words.Commas(errored) + " could not run"
	}
	if run.Shard != nil {
		line += fmt.Sprintf(" (shard %d/%d)", run.Shard.Index, run.Shard.Count)
	}
	return line
}

// clockNote says which clocks a run used, and what that means for its latencies.
func clockNote(run *result.Run) string {
	count := map[string]int{}
	for _, s := range run.Scenarios {
		count[s.Clock]++
	}
	const meaning = "times test the setup, and cannot show that a server got slower."
	simulated, live := count["simulated"], count["real"]
	switch {
	case simulated > 0 && live > 0:
		return fmt.Sprintf("Real clock in %s, simulated in %s, where %s", words.Count(live, "scenario"), words.Commas(simulated), meaning)
	case simulated > 0:
		return "Simulated clock: " + meaning
	case live > 0:
		return "Real clock: times vary from run to run."
	}
	return ""
}

// runDetails describes how a scenario ran.
func runDetails(s *result.Scenario) string {
	var parts []string
	add := func(before, value, after string) {
		if value != "" {
			parts = append(parts, before+value+after)
		}
	}
	add("", s.File, "")
	if s.Profile != "default" {
		add("profile ", s.Profile, "")
	}
	add("host ", s.Host, "")
	if s.Error == "" {
		add(words.Count(len(s.Steps), "call")+" in ", s.Duration.String(), "")
	}
	add("", s.Clock, " clock")
	if s.Session != 0 {
		add("session ", words.SessionID(s.Session), "")
	}
	return strings.Join(parts, " · ")
}

func failedChecks(s *result.Scenario) []result.Check {
	var failed []result.Check
	for _, c := range s.Checks {
		if !c.Passed && !c.Follows {
			failed = append(failed, c)
		}
	}
	return failed
}

// failedCells describes each cell of the sweep that did not pass.
func failedCells(s *result.Scenario) []string {
	var failed []string
	for _, c := range s.Sweep {
		if !c.Passed {
			failed = append(failed, strings.TrimSpace(cellFailure(c)+"\n"+c.Command))
		}
	}
	return failed
}

func cellFailure(c result.Cell) string {
	return fmt.Sprintf("%s on %s: %s", c.Fault, c.Server, c.Reason)
}

func failures(run *result.Run) []*result.Scenario {
	return slices.DeleteFunc(slices.Clone(run.Scenarios), func(s *result.Scenario) bool { return s.Passed })
}

func scoreText(s *result.Scenario, d result.Dimension) string {
	if s.Scores[d] == nil {
		return "-"
	}
	return strconv.Itoa(*s.Scores[d])
}

// worstFirst orders changes for reading, and counts the worse ones.
func worstFirst(changes []result.Change) (sorted []result.Change, worse int) {
	rank := func(c result.Change) int {
		switch {
		case c.After == result.NotRun: // a filter makes many of these
			return 2
		case c.Worse:
			return 0
		}
		return 1
	}
	sorted = slices.Clone(changes)
	slices.SortStableFunc(sorted, func(a, b result.Change) int { return rank(a) - rank(b) })
	for _, c := range changes {
		if c.Worse {
			worse++
		}
	}
	return sorted, worse
}

func changeName(c result.Change) string {
	if c.Dimension == "" {
		return c.Name
	}
	return string(c.Dimension) + ": " + c.Name
}
