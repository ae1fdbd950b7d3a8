package scenarios

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// addChecks gives each server a check, and fails a limit that no cell could test.
func (s *sweep) addChecks(r *result.Scenario, applied []string) {
	for _, server := range s.config.Servers {
		if !s.needs(server) {
			continue
		}
		if check, judged := s.serverCheck(r.Sweep, server.Name); judged {
			s.addCheck(r, check)
		} else {
			r.Notes = append(r.Notes, "the sweep of "+server.Name+" judges nothing: no other server is called, and no limit is set")
		}
	}
	for _, key := range score.SweptLimits {
		limit := s.Expect.Written(result.Isolation, key)
		if limit == nil {
			continue
		}
		names := []string{key}
		if key == "unaffected" {
			names = nil
			for _, server := range s.Expect.Unaffected() {
				names = append(names, key+" "+server.V)
			}
		}
		for _, name := range names {
			if !slices.Contains(applied, name) {
				s.addCheck(r, result.Check{
					Dimension: result.Isolation, Name: "sweep " + name, Pos: limit.Pos, Expected: "tested by some fault",
					Actual: "no evidence: no fault of the sweep tested it", Hint: "add steps that call the servers",
				})
			}
		}
	}
}

// serverCheck judges the faults on one server. Where no other is called, they
// show nothing of containment.
func (s *sweep) serverCheck(cells []result.Cell, server string) (check result.Check, judged bool) {
	check = result.Check{Dimension: result.Isolation, Name: "sweep " + server, Pos: s.Pos, Expected: "every fault is contained"}
	alone := !slices.ContainsFunc(s.clean.Calls(), func(c *trace.Call) bool { return c.Server != server && c.RequestID != "" })
	switch {
	case s.driven():
		check.Expected = "the agent copes with every fault"
	case alone:
		check.Expected = "all faults are within the limits"
	}
	var failed, unfired []result.Cell
	all := 0
	for _, c := range cells {
		switch {
		case c.Server != server:
			continue
		case !c.Fired:
			unfired = append(unfired, c)
		case !c.Passed:
			failed = append(failed, c)
		}
		all++
	}
	switch {
	case len(s.plan.Steps) == 0:
		check.Actual, check.Hint = "no evidence: the scenario makes no call that a fault could cost", "add steps that call the servers"
	case failed != nil:
		check.Actual = fmt.Sprintf("%d of %d failed, such as %s: %s", len(failed), all, failed[0].Fault, failed[0].Reason)
		if failed[0].Command != "" {
			check.Hint = failed[0].Command + " prints a scenario that reproduces it"
		}
	case unfired != nil:
		check.Actual = fmt.Sprintf("no evidence: %d of %d faults never fired, such as %s", len(unfired), all, unfired[0].Fault)
		check.Hint = "add a step that calls a tool of " + server + ", or leave the server out of the scenario"
	case s.driven():
		check.Passed, check.Actual = true, fmt.Sprintf("%d of %d", all, all)
	case alone && s.Expect.Keep(score.Swept).Empty():
		return check, false
	case alone:
		check.Passed, check.Actual = true, fmt.Sprintf("%d of %d are; no other server was called", all, all)
	default:
		check.Passed, check.Actual = true, fmt.Sprintf("%d of %d are", all, all)
	}
	return check, true
}
