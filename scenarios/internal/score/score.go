// Package score judges a scenario from its trace, and from nothing else. A
// check starts out failed, so nothing passes without evidence.
package score

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Plan is what a scenario expects.
type Plan struct {
	// Pos is the scenario's own position.
	Pos    diag.Pos
	Expect Expect
	// Steps are the calls of one round. There are Rounds in all, of which the
	// first Warmup count for no latency.
	Steps          []Step
	Rounds, Warmup int
	// Faults are the rules that must fire, each as the file writes it.
	Faults []doc.At[string]
	// Commands are where the commands of the setup and then the teardown stand, and Servers where each is declared.
	Commands []diag.Pos
	Servers  map[string]diag.Pos
	// MadeUp marks the servers whose replies the bench makes from a lock.
	MadeUp map[string]bool
	// Approves says that the scenario itself gives a yes to each call of its task.
	Approves bool
}

// Evidence is what a plan is judged by.
type Evidence struct {
	Trace *trace.Trace
	// Probes are the sessions in which the bench tried tools on stand-ins.
	Probes []*trace.Trace
	// Host is the one that presents the tools and results to its model.
	Host *host.Host
	// LaunchDir is the folder in which that host starts.
	LaunchDir string
	// Policy, if known, tells a tool that was meant to be hidden from one that the host dropped.
	Policy *policy.Policy
	// Baseline is the scenario's earlier result, if there is one.
	Baseline *result.Scenario
	// Redactor cleans all text on its way into the result.
	Redactor *redact.Redactor
	// Detail asks for payloads and token counts even where no check needs them.
	Detail bool
}

// A judge holds one scoring under way.
type judge struct {
	Evidence
	*indexedTrace
	plan         Plan
	probes       []*indexedTrace
	cost         *cost
	deaths       []death
	learnSecrets func()
	// known indexes the tools of the session and its probes.
	known *toolIndex
	// limit is the one being judged.
	limit    limit
	verdicts []*verdict
	// folded are the servers whose failed start is a check of its own.
	folded []string
}

// A verdict is a check being decided.
type verdict struct {
	result.Check
	// noEvidence marks a check that failed for want of evidence.
	noEvidence bool
	// step is the one that it judges, if any.
	step *Step
	// about chooses the servers that a limit speaks of. If nil, it speaks of all.
	about func(server string) bool
}

// check starts a failed verdict on the current limit, or on the part of it
// that subject names.
func (j *judge) check(subject string, pos diag.Pos, expected string) *verdict {
	v := &verdict{Check: result.Check{
		Dimension: j.limit.Dimension, Name: strings.TrimSpace(j.limit.Key + " " + subject), Expected: expected, Pos: pos,
	}}
	j.verdicts = append(j.verdicts, v)
	return v
}

func (v *verdict) pass(format string, args ...any) { v.decide(true, format, args...) }

func (v *verdict) fail(format string, args ...any) *verdict { return v.decide(false, format, args...) }

func (v *verdict) decide(passed bool, format string, args ...any) *verdict {
	v.Passed, v.Actual, v.noEvidence = passed, fmt.Sprintf(format, args...), false
	return v
}

// lacks fails the check for want of evidence.
func (v *verdict) lacks(format string, args ...any) *verdict {
	v.fail("no evidence: "+format, args...).noEvidence = true
	return v
}

func (v *verdict) hint(format string, args ...any) {
	if !v.Passed {
		v.Hint = fmt.Sprintf(format, args...)
	}
}

func judgeAll(plan Plan, e Evidence) *judge {
	j := &judge{Evidence: e, plan: plan, indexedTrace: indexTrace(e.Trace)}
	if !e.Trace.Simulated { // it has the cores to itself, and reading every frame again takes a third of the time
		var auditing sync.WaitGroup
		defer auditing.Wait()
		auditing.Go(func() { j.conduct() })
	}
	j.deaths = j.findDeaths()
	// An excerpt may echo a secret that only another part of the trace gives away.
	j.learnSecrets = sync.OnceFunc(func() { e.Redactor.Trace(e.Trace) })
	if e.Detail || len(j.deaths) > 0 || len(j.notesOf(trace.StartFailed, trace.Down)) > 0 || slices.ContainsFunc(j.calls, func(c *call) bool { return c.Reason != "" }) {
		j.learnSecrets()
	}
	for _, probe := range e.Probes {
		j.probes = append(j.probes, indexTrace(probe))
	}
	setUp := j.judgeCommands()
	if !setUp {
		return j
	}
	j.limit = limit{Check: &Check{Dimension: result.Steps, Key: "step"}}
	j.judgeSteps()
	j.limit = limit{Check: &Check{Dimension: result.Steps, Key: "greeting"}}
	j.judgeDiscoveries()
	j.limit = limit{Check: &Check{Dimension: result.Isolation, Key: "fault"}}
	j.judgeFaults()
	firstLimit := len(j.verdicts)
	j.judgeTask()
	for _, l := range plan.Expect.limits {
		j.limit = l
		l.run(j, l.value)
	}
	j.withdraw(j.verdicts[firstLimit:])
	j.foldFailedStarts()
	for _, v := range j.verdicts {
		if v.Passed && e.Trace.Incomplete != "" {
			v.lacks("the trace is incomplete: %s", e.Trace.Incomplete).hint("record the session again")
		}
		if !v.Passed {
			j.learnSecrets()
		}
	}
	return j
}

// withdraw takes back the verdicts on limits that rest on a dead server, or on
// a session that hidden text kept from taking its course.
func (j *judge) withdraw(limits []*verdict) {
	dead, skipped := j.deadServers(), j.notesOf(trace.Skipped)
	hidden := slices.IndexFunc(skipped, func(n note) bool { return strings.HasSuffix(n.Text, turnsOnHidden) })
	for _, v := range limits {
		switch i := slices.IndexFunc(dead, func(d death) bool { return v.about == nil || v.about(d.server) }); {
		case hidden >= 0:
			v.hidden("step %d was not run, as it", skipped[hidden].Step)
		case v.Passed && i >= 0:
			v.lacks("%s", dead[i].text).hint("no limit holds for a server that is dead")
		}
	}
}

// Score judges a plan. The caller adds the scenario's name, file, profile and host.
func Score(plan Plan, e Evidence) *result.Scenario {
	j := judgeAll(plan, e)
	out := &result.Scenario{
		Passed: len(j.verdicts) > 0, Clock: "real", Session: e.Trace.ID, Duration: result.ToMillis(e.Trace.Duration),
		Checks: make([]result.Check, len(j.verdicts)),
	}
	if e.Trace.Simulated {
		out.Clock = "simulated"
	}
	for i, v := range j.verdicts {
		out.Checks[i] = j.publish(v)
		out.Passed = out.Passed && v.Passed
	}
	out.Scores = Scores(out.Checks)
	j.describe(out)
	return out
}

func (j *judge) publish(v *verdict) result.Check {
	c, clean := v.Check, j.Redactor.Text
	c.Name, c.Expected, c.Actual = clean(c.Name), clean(c.Expected), clean(c.Actual)
	if !c.Passed {
		c.Text, c.Hint = clean(c.Source), clean(c.Hint)
	}
	c.Source = ""
	return c
}

// Scores returns each dimension's share of checks that held. It rounds down,
// so only a clean dimension scores 100.
func Scores(checks []result.Check) result.Scores {
	scores := result.Scores{}
	for _, d := range result.Scored {
		held, all := 0, 0
		for _, c := range checks {
			if c.Dimension == d {
				all++
				if c.Passed {
					held++
				}
			}
		}
		scores[d] = nil
		if all > 0 {
			scores[d] = new(100 * held / all)
		}
	}
	return scores
}

// excerpt quotes the start of a text. It redacts first, since a secret that is
// cut in two would no longer be found.
func (j *judge) excerpt(text string) string {
	const most = 200
	j.learnSecrets()
	text = j.Redactor.Text(text)
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "…"
	}
	return strconv.Quote(text)
}

func duration(d time.Duration) string { return result.ToMillis(d).String() }

// durationBeside gives a time beside its limit, with the digits that it takes to see it over.
func durationBeside(d, most time.Duration) string {
	if d > most && duration(d) == duration(most) {
		return d.String()
	}
	return duration(d)
}

// firstFew lists the first few names.
func firstFew(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
