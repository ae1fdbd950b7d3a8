package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// The harness obeys every layer's rules, and a real host only some. So a check
// that passed is judged again by what the hosts would do.

// An enforcementReview holds what that takes for one case.
type enforcementReview struct {
	*testCase
	result *result.Scenario
	// ofProfiles holds one for each of the scenario's profiles, once a check has needed them.
	ofProfiles []*config.Enforcement
	// listed holds the servers that have been listed. One that could not be is Incomplete.
	listed map[string]*trace.Catalog
}

// checkEnforcement takes back each pass that rests on a rule which a real host never sees.
func (c *testCase) checkEnforcement(r *result.Scenario) {
	if r.Error != "" || c.policies == nil || c.locked != nil && c.locked.stopped || !c.suite.subject.traits().inProcess {
		return
	}
	v := &enforcementReview{testCase: c, result: r, listed: map[string]*trace.Catalog{}}
	for i := range r.Checks {
		check := &r.Checks[i]
		key, subject, _ := strings.Cut(check.Name, " ")
		switch {
		case !check.Passed:
		case check.Dimension == result.Policy:
			v.fail(check, v.policyGap(key, subject))
		case check.Dimension == result.Steps && key == "step":
			v.fail(check, v.stepGap(subject))
		case check.Dimension == result.Budget && key != "result":
			v.reviewBudget(check)
		}
	}
	v.noteIdleDenies()
	for _, e := range v.ofProfiles {
		for _, d := range e.Doubts() {
			v.note(d)
		}
	}
}

func (v *enforcementReview) note(d *diag.Diagnostic) {
	if note := v.redactor().Text(fmt.Sprintf("%v: %s; %s", d.Pos, d.Message, d.Hint)); !slices.Contains(v.result.Notes, note) {
		v.result.Notes = append(v.result.Notes, note)
	}
}

func (v *enforcementReview) fail(check *result.Check, gap *config.Gap) {
	if gap == nil {
		return
	}
	d, clean := gap.Diagnostic(), v.redactor().Text
	check.Passed, check.Actual, check.Hint = false, clean(d.Message), clean(d.Hint)
	if d.Line > 0 {
		check.Pos = d.Pos
	}
	v.result.Passed, v.result.Scores = false, score.Scores(v.result.Checks)
}

func (v *enforcementReview) enforcements() []*config.Enforcement {
	if v.ofProfiles == nil {
		agent := cmp.Or(v.suite.opts.Agent, v.Agent.V)
		for _, profile := range slices.Sorted(maps.Keys(v.policies)) {
			e, _ := v.config.Enforcement(profile, agent) // the policy was made once before
			v.ofProfiles = append(v.ofProfiles, e)
		}
	}
	return v.ofProfiles
}

// The ways in which a host may let a call through.
func offers(g *config.Gap) bool      { return g.Wanted.Action == policy.Deny }
func runsUnasked(g *config.Gap) bool { return g.Real.Action == policy.Auto }
func letsArrive(g *config.Gap) bool  { return runsUnasked(g) || !g.Unattended }

func (v *enforcementReview) policyGap(key, subject string) *config.Gap {
	if key == "no_unasked_destruction" {
		return v.firstGap(everyTool, trace.Tool.Destructive, runsUnasked)
	}
	breaks := map[string]func(*config.Gap) bool{"hidden": offers, "never_reached": letsArrive, "asked_first": runsUnasked}[key]
	p, err := policy.ParsePattern(subject)
	if breaks == nil {
		return nil
	} else if err != nil {
		p = everyTool // its text was redacted
	}
	return v.firstGap(p, nil, breaks)
}

var everyTool, _ = policy.ParsePattern("*")

// stepGap takes what follows "step" in a check's name.
func (v *enforcementReview) stepGap(subject string) *config.Gap {
	var number int
	if _, err := fmt.Sscan(subject, &number); err != nil || number < 1 || number > len(v.calls) {
		return nil
	}
	step := v.calls[number-1]
	call := v.targets[step]
	p := policy.Exact(diag.Pos{}, call.Server, call.Target)
	if call.Method != trace.CallTool {
		p = policy.Exact(diag.Pos{}, call.Server, "") // it is denied with its whole server
	}
	switch step.Expect.Wanted() {
	case trace.Denied:
		return v.firstGap(p, nil, offers)
	case trace.Refused:
		return v.firstGap(p, nil, runsUnasked)
	case trace.Limited:
		for _, e := range v.enforcements() {
			if gaps := e.LimitGaps(call.Server, call.Target); gaps != nil {
				return gaps[0]
			}
		}
	}
	return nil
}

// firstGap returns a gap that breaks a check of the tools which a pattern selects and, if it is set, chosen picks.
func (v *enforcementReview) firstGap(p policy.Pattern, chosen func(trace.Tool) bool, breaks func(*config.Gap) bool) *config.Gap {
	for _, e := range v.enforcements() {
		for _, catalog := range v.catalogs(func(s *config.Server) bool { return p.Reaches(s.Name) && e.Reached(s.Name) }) {
			for _, tool := range v.toolsOf(catalog, p) {
				if !p.Match(catalog.Server, tool.Name) || chosen != nil && !chosen(tool) {
					continue
				}
				gaps := e.ToolGaps(catalog.Server, tool)
				if i := slices.IndexFunc(gaps, breaks); i >= 0 {
					return gaps[i]
				}
			}
		}
	}
	return nil
}

// toolsOf returns a server's tools, with those that only the run saw. If it
// could not be listed, the pattern stands for the rest.
func (v *enforcementReview) toolsOf(catalog *trace.Catalog, p policy.Pattern) []trace.Tool {
	tools, known := slices.Clone(catalog.Tools), map[string]bool{}
	for _, tool := range tools {
		known[tool.Name] = true
	}
	for _, probe := range v.result.Probes {
		if name, ok := strings.CutPrefix(probe.Tool, trace.ToolName(catalog.Server, "")); ok && !known[name] {
			tools = append(tools, trace.Tool{Name: name})
		}
	}
	if catalog.Incomplete != "" && len(tools) == 0 {
		return []trace.Tool{{Name: p.Tool()}}
	}
	return tools
}

// catalogs lists the chosen servers, each once.
func (v *enforcementReview) catalogs(chosen func(*config.Server) bool) (catalogs []*trace.Catalog) {
	var names []string
	starts, simulated := map[string]bool{}, true
	for _, s := range v.config.Servers {
		if !chosen(s) {
			continue
		}
		names = append(names, s.Name)
		if v.listed[s.Name] != nil {
			continue
		}
		v.listed[s.Name] = &trace.Catalog{Server: s.Name, Incomplete: "it could not be listed"}
		if s.Locked != nil {
			v.listed[s.Name] = s.Locked
		} else if s.Enabled {
			starts[s.Name], simulated = true, simulated && !s.Live()
		}
	}
	if len(starts) > 0 {
		// A session that fails leaves its servers incomplete.
		_, _ = v.runSideSession(context.Background(), execution{
			policy: policy.New(), simulated: simulated, backend: v.open, starts: func(server string) bool { return starts[server] },
			source: func(ctx context.Context, conv *conversation) {
				for _, catalog := range conv.catalogs(ctx) {
					if starts[catalog.Server] {
						v.listed[catalog.Server] = catalog
					}
				}
			},
		})
	}
	for _, name := range names {
		catalogs = append(catalogs, v.listed[name])
	}
	return catalogs
}

// reviewBudget fails a limit that holds, under a host, only without tools which that host is offered.
func (v *enforcementReview) reviewBudget(check *result.Check) {
	if v.config.Host == host.Builtin {
		return // it is the cost of a profile, and claims nothing of a host
	}
	gap := v.firstGap(everyTool, nil, func(g *config.Gap) bool { return offers(g) && !v.leftOut(v.config.Server(g.Server)) })
	if gap != nil && (check.Name == "total" || !v.holdsWithOfferedTools(check.Name)) {
		v.fail(check, gap)
	}
}

// leftOut reports whether a server is no part of the test: it is off, or the scenario itself hides all of it.
func (v *enforcementReview) leftOut(s *config.Server) bool {
	_, by := v.policies[v.profile.V].Hides(s.Name)
	return !s.Enabled || by.File == v.Pos.File
}

// holdsWithOfferedTools judges a limit on the definitions that the host really gets.
func (v *enforcementReview) holdsWithOfferedTools(key string) bool {
	reached := func(s *config.Server) bool {
		return v.needs(s) || !v.leftOut(s) && slices.ContainsFunc(v.enforcements(), func(e *config.Enforcement) bool { return e.Reached(s.Name) })
	}
	offered := map[string]*trace.Catalog{}
	for _, catalog := range v.catalogs(reached) {
		if catalog.Incomplete != "" {
			return false
		}
		kept := *catalog
		kept.Tools = slices.DeleteFunc(slices.Clone(catalog.Tools), func(tool trace.Tool) bool {
			for _, p := range v.policies {
				if p.Decide(catalog.Server, tool).Action != policy.Deny {
					return false
				}
			}
			return !slices.ContainsFunc(v.enforcements(), func(e *config.Enforcement) bool { return e.ToolGaps(catalog.Server, tool) != nil })
		})
		offered[catalog.Server] = &kept
	}
	t, err := v.runSideSession(context.Background(), execution{
		policy: policy.New(), simulated: true, starts: func(server string) bool { return offered[server] != nil },
		backend: func(s *config.Server, on clock.Clock) (target.Backend, error) {
			return target.Fake(s, fakes.StandIn(cmp.Or(offered[s.Name], &trace.Catalog{})), on), nil
		},
		source: func(ctx context.Context, conv *conversation) { conv.catalogs(ctx) },
	})
	limit := v.Expect.Keep(func(d result.Dimension, k string) bool { return d == result.Budget && k == key })
	return err == nil && score.Score(score.Plan{Pos: v.Pos, Expect: limit}, v.evidence(t)).Passed
}

// noteIdleDenies tells of the denies that forbid nothing, or that a host never
// sees, where no live server need be started to know.
func (v *enforcementReview) noteIdleDenies() {
	if !v.config.Denies() {
		return
	}
	catalogs := v.catalogs(func(s *config.Server) bool { return !s.Live() || v.listed[s.Name] != nil })
	warnings := v.config.IdleDenies(catalogs...)
	tools := map[string][]trace.Tool{}
	for _, catalog := range catalogs {
		tools[catalog.Server] = catalog.Tools
	}
	for _, e := range v.enforcements() {
		for _, gap := range e.Gaps(tools) {
			if v.result.Passed && offers(gap) && tools[gap.Server] != nil {
				warnings = append(warnings, gap.Diagnostic())
			}
		}
	}
	for _, warning := range warnings {
		v.note(diag.First(warning))
	}
}
