package result

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// Coverage tells which of the servers' tools the calls of a run reached.
type Coverage struct {
	// Called of the Total tools were, and Percent is rounded down.
	Called   int      `json:"called"`
	Total    int      `json:"total"`
	Percent  float64  `json:"percent"`
	Uncalled []string `json:"uncalled"`
	// Min, if set, is the percentage that the whole suite must reach.
	Min     *float64  `json:"min_percent,omitempty"`
	Servers []ToolUse `json:"servers"`
	// Shown asks the scorecard for it.
	Shown bool `json:"-"`
}

// ToolUse is the tools of one server, each with the number of calls that arrived.
type ToolUse struct {
	Server string `json:"server"`
	// Live is false for a stand-in, and Whole if no listing of its tools was complete.
	Live  bool           `json:"live"`
	Whole bool           `json:"whole"`
	Calls map[string]int `json:"calls"`
	// Succeeded counts those of the calls that ended ok.
	Succeeded int `json:"succeeded"`
}

// onlyFails reports whether a live server was called, and may have run none of its tools' code.
func (u ToolUse) onlyFails() bool {
	return u.Live && u.Succeeded == 0 && slices.ContainsFunc(slices.Collect(maps.Values(u.Calls)), func(n int) bool { return n > 0 })
}

// Cover sums the uses of some servers. Where one ran live, its stand-ins do not count.
func Cover(uses []ToolUse) *Coverage {
	byName := map[string]ToolUse{}
	for _, use := range uses {
		sum, seen := byName[use.Server]
		if !seen || use.Live && !sum.Live {
			sum = ToolUse{Server: use.Server, Live: use.Live, Calls: map[string]int{}}
		}
		if use.Live == sum.Live {
			sum.Whole, sum.Succeeded = sum.Whole || use.Whole, sum.Succeeded+use.Succeeded
			for tool, calls := range use.Calls {
				sum.Calls[tool] += calls
			}
		}
		byName[use.Server] = sum
	}
	c := &Coverage{Uncalled: []string{}, Servers: []ToolUse{}}
	for _, server := range slices.Sorted(maps.Keys(byName)) {
		use := byName[server]
		c.Servers, c.Total = append(c.Servers, use), c.Total+len(use.Calls)
		for _, tool := range slices.Sorted(maps.Keys(use.Calls)) {
			if use.Calls[tool] == 0 {
				c.Uncalled = append(c.Uncalled, trace.ToolName(server, tool))
			}
		}
	}
	c.Called = c.Total - len(c.Uncalled)
	c.Percent = math.Floor(1000*float64(c.Called)/float64(max(c.Total, 1))) / 10
	return c
}

func (c *Coverage) String() string {
	return fmt.Sprintf("%g%% (%d of %d tools called)", c.Percent, c.Called, c.Total)
}

// gateName is that of the scenario, with no file, which stands for the limit on coverage.
const gateName = "tool coverage"

func isGate(s *Scenario) bool { return s.File == "" && s.Name == gateName }

// GateCoverage judges the run by the Min of its coverage, as one more scenario, so
// that every report tells it. A shard is not judged, as it has only part of the calls.
func (r *Run) GateCoverage() {
	c := r.Coverage
	if c == nil || c.Min == nil || r.Shard != nil {
		return
	}
	check := Check{Dimension: Steps, Name: "coverage", Expected: fmt.Sprintf("≥ %g%%", *c.Min), Actual: c.String()}
	failing := slices.IndexFunc(c.Servers, ToolUse.onlyFails)
	switch i := slices.IndexFunc(c.Servers, func(use ToolUse) bool { return !use.Whole }); {
	case i >= 0:
		check.Actual = "no evidence: not all the tools of " + c.Servers[i].Server + " are known"
	case c.Total == 0:
		check.Actual = "no evidence: no server listed a tool"
	case failing >= 0:
		check.Actual = "no evidence: no call to " + c.Servers[failing].Server + " succeeded"
	case float64(100*c.Called) >= *c.Min*float64(c.Total):
		check.Passed = true
	default:
		const most = 20
		check.Hint = "no call reached " + strings.Join(c.Uncalled[:min(len(c.Uncalled), most)], ", ")
		if len(c.Uncalled) > most {
			check.Hint += fmt.Sprintf(" and %d more", len(c.Uncalled)-most)
		}
	}
	gate := &Scenario{Name: gateName, Passed: check.Passed, Scores: Scores{}, Steps: []Step{}, Checks: []Check{check}}
	for _, d := range Scored {
		gate.Scores[d] = nil
	}
	r.Scenarios, r.Passed = append(r.Scenarios, gate), r.Passed && gate.Passed
}

// ungate takes back GateCoverage, for a run that is to be joined with others.
func (r *Run) ungate() {
	if slices.ContainsFunc(r.Scenarios, isGate) && r.Coverage != nil && r.Coverage.Min != nil {
		r.Scenarios = slices.DeleteFunc(r.Scenarios, isGate)
		r.Passed = !slices.ContainsFunc(r.Scenarios, func(s *Scenario) bool { return !s.Passed })
	}
}

// mergeCoverage keeps the strictest limit. A run that has no coverage leaves it unknown.
func mergeCoverage(runs []*Run) *Coverage {
	var uses []ToolUse
	var least *float64
	for _, run := range runs {
		c := cmp.Or(run.Coverage, &Coverage{Servers: []ToolUse{{Server: "a result without coverage"}}})
		uses = append(uses, c.Servers...)
		if c.Min != nil && (least == nil || *c.Min > *least) {
			least = c.Min
		}
	}
	if least == nil && slices.ContainsFunc(runs, func(run *Run) bool { return run.Coverage == nil }) {
		return nil
	}
	merged := Cover(uses)
	merged.Min = least
	return merged
}
