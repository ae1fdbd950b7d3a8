package scenarios

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// addChecks gives each server a check, and fails a limit that no cell could test.
func (s *sweep) addChecks(r *result.Scenario, applied []string) {
	for _, server := range s.config.Servers {
		if s.needs(server) {
			s.addCheck(r, s.serverCheck(r.Sweep, server.Name))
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

func (s *sweep) serverCheck(cells []result.Cell, server string) result.Check {
	check := result.Check{Dimension: result.Isolation, Name: "sweep " + server, Pos: s.Pos, Expected: "every fault is contained"}
	var failed []result.Cell
	fired := 0
	for _, c := range cells {
		if c.Server == server && c.Fired {
			fired++
			if !c.Passed {
				failed = append(failed, c)
			}
		}
	}
	switch {
	case len(s.plan.Steps) == 0:
		check.Actual, check.Hint = "no evidence: the scenario makes no call that a fault could cost", "add steps that call the servers"
	case fired == 0:
		check.Actual = "no evidence: no fault fired"
	case failed != nil:
		check.Actual = fmt.Sprintf("%d of %d are not, such as %s: %s", len(failed), fired, failed[0].Fault, failed[0].Reason)
		check.Hint = fmt.Sprintf("run --cell %s:%s %s prints a scenario that reproduces it", server, failed[0].Fault, s.file())
	default:
		check.Passed, check.Actual = true, fmt.Sprintf("%d of %d are", fired, fired)
	}
	return check
}
