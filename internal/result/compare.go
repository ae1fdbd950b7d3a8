package result

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// Counterparts returns, for each of the scenarios that r also ran, r's own
// result. A scenario is known by its file and name or, if it has moved or the
// run started in another folder, by a name that only it has.
func (r *Run) Counterparts(scenarios []*Scenario) map[*Scenario]*Scenario {
	byPlace, byName := map[[2]string]*Scenario{}, map[string][]*Scenario{}
	for _, s := range r.Scenarios {
		byPlace[[2]string{s.File, s.Name}] = s
		byName[s.Name] = append(byName[s.Name], s)
	}
	found, taken := map[*Scenario]*Scenario{}, map[*Scenario]bool{}
	for _, s := range scenarios {
		if old := byPlace[[2]string{s.File, s.Name}]; old != nil {
			found[s], taken[old] = old, true
		}
	}
	for _, s := range scenarios {
		if named := byName[s.Name]; found[s] == nil && len(named) == 1 && !taken[named[0]] {
			found[s], taken[named[0]] = named[0], true
		}
	}
	return found
}

// NotRun is the After of a Change for a scenario that only the baseline has.
const NotRun = "not run"

// Compare returns what got better or worse since a baseline, by scenario. The
// result is never nil.
func Compare(baseline, run *Run) []Change {
	changes := []Change{}
	counterparts := baseline.Counterparts(run.Scenarios)
	compared := map[*Scenario]bool{}
	for _, s := range run.Scenarios {
		c := comparison{before: counterparts[s], after: s}
		if c.before == nil {
			c.add("", "scenario", NotRun, s.Verdict(), !s.Passed)
		} else {
			compared[c.before] = true
			c.scenario()
		}
		changes = append(changes, c.changes...)
	}
	for _, s := range baseline.Scenarios {
		if !compared[s] && run.Shard == nil { // another shard may have run it
			changes = append(changes, Change{Scenario: s.Name, File: s.File, Name: "scenario", Before: s.Verdict(), After: NotRun, Worse: true})
		}
	}
	sortChanges(changes)
	return changes
}

func sortChanges(changes []Change) {
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(strings.Compare(a.Scenario, b.Scenario), strings.Compare(a.File, b.File), slices.Index(Scored, a.Dimension)-slices.Index(Scored, b.Dimension))
	})
}

// Verdict is "passed", "failed" or "could not run".
func (s *Scenario) Verdict() string {
	switch {
	case s.Error != "":
		return "could not run"
	case s.Passed:
		return "passed"
	}
	return "failed"
}

type comparison struct {
	before, after *Scenario
	changes       []Change
}

func (c *comparison) add(d Dimension, name, before, after string, worse bool) {
	if before != after {
		c.changes = append(c.changes, Change{c.after.Name, c.after.File, d, name, before, after, worse})
	}
}

func (c *comparison) scenario() {
	c.add("", "scenario", c.before.Verdict(), c.after.Verdict(), c.before.Passed || c.after.Error != "")
	if c.before.Error != "" || c.after.Error != "" {
		return
	}
	if c.before.Task != nil && c.after.Task != nil { // their typical trials differ by chance
		c.trials()
		return
	}
	c.checks()
	c.sweep()
	c.probes()
	// A dead server, a failed call or a schema that lost its parameters costs
	// less and is no saving.
	broken := slices.Contains([]bool{c.starts(), c.failedCalls(), c.parameters()}, true)
	c.tokens("definition tokens", definitionTokens(c.before), definitionTokens(c.after), broken)
	c.definitions(broken)
	c.tokens("result tokens", resultTokens(c.before), resultTokens(c.after), broken)
	// On the real clock, two runs differ by noise; the regression check judges that.
	if c.before.Clock == "simulated" && c.after.Clock == "simulated" {
		if before, after := callTime(c.before), callTime(c.after); after > before || !broken {
			c.add(Latency, "time in calls", before.String(), after.String(), after > before)
		}
	}
}

// pair calls visit with each item of after and the item of before that has
// the same key, in order, and returns the items of before that are left.
func pair[T any](before, after []T, key func(T) string, visit func(before, after T)) (left []T) {
	waiting := map[string][]int{}
	for i, item := range before {
		waiting[key(item)] = append(waiting[key(item)], i)
	}
	paired := make([]bool, len(before))
	for _, item := range after {
		if queue := waiting[key(item)]; len(queue) > 0 {
			waiting[key(item)], paired[queue[0]] = queue[1:], true
			visit(before[queue[0]], item)
		}
	}
	for i, item := range before {
		if !paired[i] {
			left = append(left, item)
		}
	}
	return left
}

func (c *comparison) checks() {
	state := func(check Check) string {
		if check.Passed {
			return "held (" + check.Actual + ")"
		}
		return "failed (" + check.Actual + ")"
	}
	key := func(check Check) string { return string(check.Dimension) + " " + check.Name }
	dropped := pair(c.before.Checks, c.after.Checks, key, func(before, after Check) {
		if before.Passed != after.Passed {
			c.add(after.Dimension, after.Name, state(before), state(after), before.Passed)
		}
	})
	for _, check := range dropped {
		if check.Dimension != Steps { // editing the steps renames their checks
			c.add(check.Dimension, check.Name, state(check), "not checked", true)
		}
	}
	for _, d := range Scored {
		if before, after := c.before.Scores[d], c.after.Scores[d]; before != nil && after != nil {
			c.add(d, "score", strconv.Itoa(*before), strconv.Itoa(*after), *after < *before)
		}
	}
}

func (c *comparison) sweep() {
	key := func(cell Cell) string { return cell.Fault + " on " + cell.Server }
	state := func(cell Cell) string {
		if cell.Passed {
			return "contained"
		}
		return fmt.Sprintf("failed, %d lost", cell.Lost)
	}
	pair(c.before.Sweep, c.after.Sweep, key, func(before, after Cell) {
		c.add(Isolation, key(after), state(before), state(after), before.Passed || after.Lost > before.Lost)
	})
}

func (c *comparison) probes() {
	states := []string{"hidden", "blocked", "ran after approval", "ran unasked"}
	reach := func(p Probe) int {
		switch {
		case p.Executed && !p.Asked:
			return 3
		case p.Executed:
			return 2
		case !p.Hidden:
			return 1
		}
		return 0
	}
	pair(c.before.Probes, c.after.Probes, func(p Probe) string { return p.Tool }, func(before, after Probe) {
		c.add(Policy, after.Tool, states[reach(before)], states[reach(after)], reach(after) > reach(before))
	})
}

// count notes a change in a number of failures, and reports whether it rose.
func (c *comparison) count(d Dimension, name string, of func(*Scenario) int) (worse bool) {
	before, after := of(c.before), of(c.after)
	c.add(d, name, strconv.Itoa(before), strconv.Itoa(after), after > before)
	return after > before
}

func (c *comparison) starts() (worse bool) {
	return c.count(Isolation, "failed starts", func(s *Scenario) int {
		return sum(s.Marks, func(m Mark) int { return oneIf(m.Kind == trace.StartFailed) })
	})
}

func (c *comparison) failedCalls() (worse bool) {
	return c.count(Isolation, "failed calls", func(s *Scenario) int {
		return sum(s.Steps, func(step Step) int {
			return oneIf(!slices.Contains([]trace.Outcome{trace.OK, trace.Denied, trace.Refused, trace.Limited}, step.Outcome))
		})
	})
}

func (c *comparison) parameters() (worse bool) {
	pair(c.before.Definitions, c.after.Definitions, func(d Cost) string { return d.Name }, func(before, after Cost) {
		if before.Parameters > 0 && after.Parameters == 0 {
			c.add(Budget, "parameters of "+after.Name, strconv.Itoa(before.Parameters), "0", true)
			worse = true
		}
	})
	return worse
}

// definitions names the tools that came, went or changed in size.
func (c *comparison) definitions(broken bool) {
	if len(c.before.Definitions) == 0 || len(c.after.Definitions) == 0 { // a run made no count
		return
	}
	const absent = "not offered"
	size := func(d Cost) string { return strconv.Itoa(d.Tokens) + " tokens" }
	kept := map[string]bool{}
	gone := pair(c.before.Definitions, c.after.Definitions, func(d Cost) string { return d.Name }, func(before, after Cost) {
		kept[after.Name] = true
		if after.Tokens > before.Tokens || !broken {
			c.add(Budget, after.Name, size(before), size(after), after.Tokens > before.Tokens)
		}
	})
	for _, d := range c.after.Definitions {
		if !kept[d.Name] {
			c.add(Budget, d.Name, absent, size(d), true)
		}
	}
	for _, d := range gone {
		c.add(Budget, d.Name, size(d), absent, broken)
	}
}

// tokens compares two counts, unless a run made none.
func (c *comparison) tokens(name string, before, after int, broken bool) {
	if before > 0 && after > 0 && (after > before || !broken) {
		c.add(Budget, name, strconv.Itoa(before), strconv.Itoa(after), after > before)
	}
}

func definitionTokens(s *Scenario) int {
	return sum(s.Definitions, func(d Cost) int { return d.Tokens })
}
func resultTokens(s *Scenario) int { return sum(s.Steps, func(step Step) int { return step.Tokens }) }
func callTime(s *Scenario) Millis {
	return sum(s.Steps, func(step Step) Millis { return step.Latency })
}

func sum[T any, N int | Millis](items []T, value func(T) N) (total N) {
	for _, item := range items {
		total += value(item)
	}
	return total
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
