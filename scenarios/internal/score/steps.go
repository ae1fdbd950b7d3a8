package score

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A Step is a call that a scenario makes, and what it expects of it.
type Step struct {
	Pos          diag.Pos
	Name, Server string
	// Key tells the step from the others of its file, and stays the same as those come and go.
	Key string
	// Case names its case, if it has one, and Given holds that case's values.
	Case    string
	Given   Values
	Want    *Want
	Capture doc.Map[Path]
	// Joined marks one that starts together with the step before it.
	Joined bool
	// Roots marks one that scripts the client's roots.
	Roots bool
	// Approves marks one that itself gives a yes to its call.
	Approves bool
}

// Unasked notes that a step scripted an answer, named in Text, that its server never asked for.
const Unasked trace.NoteKind = "unasked"

// A playedStep is what the trace shows of a step in one round.
type playedStep struct {
	call             *call
	skipped, unasked string
	death            string
	// heard is the Data of its Heard note.
	heard string
}

func (j *judge) playedSteps() map[int]playedStep {
	played := map[int]playedStep{}
	for _, c := range j.calls {
		played[c.Step] = playedStep{call: c}
	}
	for _, n := range j.notesOf(trace.Skipped, Unasked, Heard) {
		p := played[n.Step]
		switch n.Kind {
		case Unasked:
			p.unasked = n.Text
		case Heard:
			p.heard = string(n.Data)
		default:
			p.skipped = n.Text
		}
		played[n.Step] = p
	}
	rooted := sync.OnceValue(j.serversGivenRoots)
	for number, p := range played {
		if p.call != nil && number > 0 && j.plan.Steps[(number-1)%len(j.plan.Steps)].Roots && !rooted()[p.call.Server] {
			p.unasked = "the roots"
			played[number] = p
		}
	}
	for _, d := range j.deaths {
		p := played[d.step]
		p.death = cmp.Or(p.death, d.text)
		played[d.step] = p
	}
	return played
}

func (s *indexedTrace) serversGivenRoots() map[string]bool {
	given, conns := map[string]bool{}, s.trace.Conns()
	for _, answer := range s.trace.Answers() {
		if answer.Method == "roots/list" {
			given[conns[answer.Conn].Server] = true
		}
	}
	return given
}

func (j *judge) judgeSteps() {
	if len(j.plan.Steps) == 0 {
		return
	}
	steps, played := j.plan.Steps, j.playedSteps()
	verdicts, held := make([]*verdict, len(steps)), make([]int, len(steps))
	for i, step := range steps {
		verdicts[i] = j.check(fmt.Sprintf("%d %s%s", i+1, step.Name, j.caseOf(step)), step.Pos, step.expected())
		verdicts[i].step = &steps[i]
	}
	captures := slices.ContainsFunc(steps, func(s Step) bool { return len(s.Capture) > 0 || s.Given != nil })
	rounds := max(j.plan.Rounds, 1)
	for round := range rounds {
		var values Values
		if captures {
			values = Values{}
		}
		captured := 0
		for i, step := range steps {
			for ; captures && !step.Joined && captured < i; captured++ {
				values.Capture(steps[captured].Capture, steps[captured].Want, played[round*len(steps)+captured+1].made())
			}
			maps.Copy(values, step.Given)
			one := *verdicts[i]
			one.Pos, one.Hint, one.Call = step.Pos, "", 0
			p := played[round*len(steps)+i+1]
			j.judgeStep(&one, step, values, p)
			if !one.Passed && p.call != nil {
				one.Call, p.call.failure = p.call.place, one.Actual
			}
			if round == 0 || verdicts[i].Passed && !one.Passed {
				*verdicts[i] = one
			}
			if one.Passed {
				held[i]++
			}
		}
	}
	for i := 0; rounds > 1 && i < len(steps); i++ {
		verdicts[i].Actual += fmt.Sprintf(" (held in %d of %d rounds)", held[i], rounds)
	}
}

// caseOf ends a check's name. It redacts before it cuts, as excerpt does.
func (j *judge) caseOf(step Step) string {
	const most = 100
	if step.Case == "" {
		return ""
	}
	return " [" + words.Shorten(j.Redactor.Text(step.Case), most) + "]"
}

// expected says what the step wants, in the values of its case if it needs no others.
func (s Step) expected() string {
	if want, missing, err := s.Want.Filled(s.Given); missing == "" && err == nil {
		return want.String()
	}
	return s.Want.String()
}

func (p playedStep) made() *trace.Call {
	if p.call == nil {
		return nil
	}
	return p.call.Call
}

func (j *judge) judgeStep(v *verdict, step Step, values Values, p playedStep) {
	c := p.call
	want, missing, err := step.Want.Filled(values)
	switch {
	case c == nil:
		v.lacks("the step was not run: %s", cmp.Or(p.skipped, "the session ended first"))
	case !want.Admits(c.Call):
		v.Pos = cmp.Or(want.Outcome.Pos, v.Pos)
		v.fail("%s", strings.TrimSuffix(string(c.Outcome)+": "+c.Reason, ": ")).hint("%s", outcomeHint(want.Wanted(), c))
	case want.Wanted() == Handled && j.mishandled(v, c):
	case c.Outcome == trace.Denied && j.deniedNothing(v, c):
	case j.beyondImitation(v, c):
	case (c.Outcome == trace.Error || c.Outcome == trace.Miss) && c.RequestID == "" && !want.expectsUnlisted():
		v.lacks("the call never reached its server: %s", c.Reason).hint("if the tool is meant to be absent, also expect contains: %s; to send the call anyway, add unlisted: true and use no host", unlisted)
	case want.Hears() != nil && (p.heard == "" || c.RequestID == ""):
		v.lacks("nothing shows what the server sent during the call")
	case c.restsOnReview() && !step.Approves:
		j.lacksReview(v, c)
	case missing != "":
		v.lacks("%s", values.Lack(missing))
	case err != nil:
		v.fail("with the captured values, %v", err)
	default:
		j.judgeReply(v, want, step.Capture, p, !j.plan.MadeUp[step.Server] && (want.Valid.V || !want.Valid.Set()))
	}
}

// unlisted is in the reason for a call of a tool that its server does not have.
const unlisted = "lists no tool"

func (w *Want) expectsUnlisted() bool {
	return slices.ContainsFunc(w.Contains, func(text doc.At[string]) bool { return strings.Contains(text.V, unlisted) })
}

// judgeReply puts what is surely wrong before what cannot be known.
func (j *judge) judgeReply(v *verdict, want *Want, captures doc.Map[Path], p playedStep, mustBeValid bool) {
	c := p.call
	var flaw audit.Flaw
	if mustBeValid {
		flaw = j.conduct().flaws[requestKey{c.Conn, c.RequestID}]
	}
	switch weakest, object := want.having(p.heard).weakest(c.Call, j.excerpt), j.objectionAsTold(want, captures, p); {
	case weakest.holds == no:
		v.Pos = weakest.pos
		v.fail("%s", weakest.problem())
	case object != nil:
		object(v)
	case p.death != "":
		v.fail("%s, but %s", c.Outcome, p.death).hint("no fault was injected, and no step expects outcome: unavailable")
	case flaw.Problem != "" && flaw.Hidden == "":
		v.fail("%s", flaw.Problem).hint("real clients reject this reply; to let it by, expect valid: false")
	case j.inDoubt(c) != "":
		j.lacksExchange(v, c)
	case p.unasked != "" && c.answered():
		v.lacks("the server never asked for %s", p.unasked).hint("if it is not meant to ask, take the answer out")
	case weakest.holds == unknown:
		v.Pos = weakest.pos
		v.hidden("%s", weakest.what)
	case flaw.Hidden != "":
		v.hidden("the tool's output schema")
		v.Hint += "; or expect valid: false"
	default:
		v.pass("%s", c.Outcome)
	}
}

// deniedNothing fails the verdict if the server has no such tool. An allow list
// denies any mistyped name, which says nothing of the tool that was meant.
func (j *judge) deniedNothing(v *verdict, c *call) bool {
	if c.Method != trace.CallTool || len(j.tools(policy.Exact(diag.Pos{}, c.Server, c.Target))) > 0 {
		return false
	}
	server := j.tools(policy.Exact(diag.Pos{}, c.Server, ""))
	if len(server) == 0 || j.catalogGap(only(c.Server)) != "" {
		return false // nothing shows that the tool is missing
	}
	v.lacks("%s lists no tool named %q", c.Server, c.Target)
	v.Hint = diag.Errorf("").Suggest(c.Name(), names(server, func(*tool) bool { return true })).Hint
	return true
}

func outcomeHint(want trace.Outcome, c *call) string {
	switch {
	case want == trace.Denied && c.Decision != nil && c.Decision.Action != "deny":
		return fmt.Sprintf("no rule denies this tool: add %s to policy.deny", c.Name())
	case want == trace.Refused && c.Decision != nil && c.Decision.Action == "auto":
		return fmt.Sprintf("nobody was asked: %s", c.Decision.Source())
	case want == trace.Refused && c.Decision != nil && c.Decision.Approved:
		return "the scripted person said yes: add approve: false to the step"
	case strings.HasPrefix(c.Reason, "the host did not send"):
		return "to test what the server does with such a call, run the scenario without a host"
	case c.Outcome == trace.Miss:
		return "match the recorded arguments, ignore the ones that vary, or record again with run --update"
	case c.Outcome == trace.OK, want == Answered, want == Handled:
		return ""
	}
	return fmt.Sprintf("if that is intended, write expect: {outcome: %s}", c.Outcome)
}

// judgeFaults fails a scenario whose fault never fired, as it then tested nothing.
func (j *judge) judgeFaults() {
	fired := map[int]int{}
	for _, n := range j.notesOf(trace.Injected) {
		fired[n.Rule]++
	}
	for i, fault := range j.plan.Faults {
		v := j.check(fault.V, fault.Pos, "fires")
		if n := fired[i+1]; n > 0 {
			v.pass("fired %s", words.Count(n, "time"))
		} else {
			v.lacks("the fault never fired").hint("no call that reached its server fits the fault's tool, call number and time")
		}
	}
}
