package scaffold

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Risks returns what is already wrong with a project that has just been listed.
// A suite made from it holds it to no more than it is.
func Risks(l *lock.Lock) (risks []diag.Finding) {
	for _, setup := range l.Setups {
		for _, d := range slices.Concat(longHangs(setup), unaskedDestruction(setup), sharedFate(setup)) {
			d.Source = ""
			risks = append(risks, d.Finding(diag.Warning))
		}
		report, err := setup.Config().Check(config.CheckOptions{Tools: func(s *config.Server) ([]trace.Tool, error) {
			return cmp.Or(setup.Server(s.Name).Catalog, &trace.Catalog{}).Tools, nil
		}})
		if err != nil {
			continue // only a profile that was asked for can be wrong
		}
		for _, f := range report.Findings {
			if f.Kind != "" && f.Severity != diag.Info && !slices.Contains(risks, f) {
				risks = append(risks, f)
			}
		}
	}
	return risks
}

func longHangs(setup *lock.Setup) (risks []*diag.Diagnostic) {
	const bearable = 2 * time.Minute
	byHold := map[time.Duration][]string{}
	for _, server := range setup.Servers {
		idle := setup.Config().Server(server.Name).IdleTimeout(setup.Host)
		if hold := min(server.CallTimeout, cmp.Or(idle, server.CallTimeout)); hold > bearable && !server.Off {
			byHold[hold] = append(byHold[hold], server.Name)
		}
	}
	for _, hold := range slices.Sorted(maps.Keys(byHold)) {
		names := byHold[hold]
		risks = append(risks, setup.Config().Server(names[0]).SettingAt("call_timeout").
			Errorf("a hang in %s would hold %s for %s", strings.Join(names, " or "), setup.Host.Title, words.Count(int(hold.Minutes()), "minute")).
			Hintf("give the server's entry a limit, such as %s", cmp.Or(setup.Host.TimeoutSetting, "one minute")))
	}
	return risks
}

func unaskedDestruction(setup *lock.Setup) []*diag.Diagnostic {
	var tools []string
	var rule diag.Pos
	var hook *diag.Diagnostic
	for _, s := range starters(setup) {
		tools = ordered.Distinct(tools, s.unasked)
		rule, hook = cmp.Or(rule, s.unaskedBy), cmp.Or(hook, s.hook)
	}
	if tools == nil && hook != nil {
		return []*diag.Diagnostic{hook.Pos.Errorf("%s may approve what may destroy, in a person's place", hook.Message).
			Hintf("%s; then run mcpbench init again to add the check no_unasked_destruction", hook.Hint)}
	}
	if tools == nil {
		return nil
	}
	return []*diag.Diagnostic{rule.Errorf("%s runs without asking what may destroy: %s", setup.Host.Title, words.Shorten(strings.Join(tools, ", "), 200)).
		Hintf("deny these tools or have the host ask, and run mcpbench init again to add the check no_unasked_destruction")}
}

func sharedFate(setup *lock.Setup) []*diag.Diagnostic {
	names := blockers(setup)
	if len(names) == 0 || len(setup.Servers) < 2 {
		return nil
	}
	d := setup.Config().Server(names[0]).SettingAt("required").
		Errorf("if %s cannot start, %s offers no tool of any server, so the suite has no sweep", strings.Join(names, " or "), setup.Host.Title)
	if setup.Host.AllRequired {
		return []*diag.Diagnostic{d.Hintf("put the servers behind mcpbench serve, which carries on without one")}
	}
	return []*diag.Diagnostic{d.Hintf("take required off a server that the agent can do without")}
}
