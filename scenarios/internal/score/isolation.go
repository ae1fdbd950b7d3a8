package score

import (
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

const needsFault = "add a fault to the scenario, or let sweep: true try them all"

// A failure is the moment at which a server was seen to fail.
type failure struct {
	server string
	at     time.Duration
	order  int
}

// failures returns the deaths, failed starts and lost calls, in order.
func (s *indexedTrace) failures() []failure {
	var all []failure
	for _, n := range s.notesOf(trace.Down, trace.StartFailed) {
		all = append(all, failure{n.Server, n.At, n.order})
	}
	_, aborted := s.aborted()
	for _, c := range s.calls {
		// After an abort, every call is lost without its own server failing.
		if c.failed() && !aborted {
			all = append(all, failure{c.Server, c.End, c.order})
		}
	}
	slices.SortFunc(all, func(a, b failure) int { return a.order - b.order })
	return all
}

func (s *indexedTrace) aborted() (note, bool) {
	if notes := s.notesOf(trace.Aborted); len(notes) > 0 {
		return notes[0], true
	}
	return note{}, false
}

// firstFailureBeside returns the order of the first fault or failure of another server.
func (s *indexedTrace) firstFailureBeside(server string) (order int, found bool) {
	all := s.failures()
	for _, n := range s.notesOf(trace.Injected) {
		all = append(all, failure{n.Server, n.At, n.order})
	}
	for _, f := range all {
		if f.server != server && (!found || f.order < order) {
			order, found = f.order, true
		}
	}
	return order, found
}

func unaffected(j *judge, servers []doc.At[string]) {
	for _, server := range servers {
		j.judgeUnaffected(j.check(server.V, server.Pos, "answers every call, undelayed"), server.V)
	}
}

func (j *judge) judgeUnaffected(v *verdict, server string) {
	v.about = only(server)
	if n, ok := j.aborted(); ok {
		v.fail("%s", n.Text).hint("%s", abortHint(n.Server))
		return
	}
	firstFailure, anyFailure := j.firstFailureBeside(server)
	answered, afterwards := 0, 0
	for _, c := range j.calls {
		switch {
		case c.Server != server || c.stopped():
			continue
		case !c.answered():
			v.fail("%s ended as %s: %s", c.Name(), c.Outcome, c.Reason)
			return
		case c.fault != "":
			v.fail("the fault %s acted on %s", c.fault, c.Name())
			return
		case c.order > firstFailure:
			afterwards++
		}
		answered++
	}
	switch blocker, delay := j.heldUpBy(server); {
	case !anyFailure:
		v.lacks("no fault fired, and no other server failed").hint(needsFault)
	case afterwards == 0:
		v.lacks("%s was not called once the fault had fired", server).hint("add a step that calls %s after the fault", server)
	case blocker != "":
		v.fail("its first call waited %s for %s to start", duration(delay), blocker).hint("%s", abortHint(blocker))
	default:
		v.pass("answered %d of %s", answered, words.Count(answered, "call"))
	}
}

func abortHint(server string) string {
	return "nothing runs until " + server + " is up: drop its required: true, unless the host requires every server"
}

// heldUpBy finds a faulted start that kept the harness from opening after
// server could have been ready.
func (s *indexedTrace) heldUpBy(server string) (blocker string, delay time.Duration) {
	// On the real clock, this much may be the machine and not the setup.
	slack := 100 * time.Millisecond
	if s.trace.Simulated {
		slack = 0
	}
	opened, ok := s.first(trace.Opened, "")
	if !ok {
		return "", 0
	}
	own, _ := s.startupOf(server)
	for _, fault := range s.notesOf(trace.Injected) {
		ready, ok := s.first(trace.Ready, fault.Server)
		if !ok || fault.Server == server || fault.order > ready.order || ready.order > opened.order {
			continue
		}
		queued := slices.ContainsFunc(s.notesOf(trace.Starting), func(n note) bool {
			return n.order > ready.order && n.order < opened.order
		})
		// What the start took before the fault fired is not due to the fault.
		if delay := ready.At - max(own, fault.At); (queued || opened.At-ready.At <= slack) && delay > slack {
			return fault.Server, delay
		}
	}
	return "", 0
}

// longestHold returns the longest that a fault kept a caller waiting, and what waited.
func (s *indexedTrace) longestHold() (longest time.Duration, what string) {
	if n, ok := s.aborted(); ok {
		return n.At, "the start of " + n.Server
	}
	for _, c := range s.calls {
		if (c.fault != "" || c.failed()) && (what == "" || c.held() > longest) {
			longest, what = c.held(), c.Name()
		}
	}
	return longest, what
}

func failsWithin(j *judge, most time.Duration) {
	v := j.check("", j.limit.pos, "≤ "+duration(most))
	longest, what := j.longestHold()
	if what == "" {
		v.lacks("no call was faulted").hint(needsFault)
		return
	}
	v.decide(longest <= most, "%s (%s)", durationBeside(longest, most), what).
		hint("only a timeout ends the wait: lower the server's call_timeout, or its start_timeout if it was starting")
}

// slowestRecovery returns the longest time from a failure to that server's next
// good answer. It is not ok if some server never gave one; server then names it.
func (s *indexedTrace) slowestRecovery() (longest time.Duration, server string, ok bool) {
	good := map[string][]*call{}
	for _, c := range slices.SortedFunc(slices.Values(s.calls), func(a, b *call) int { return a.order - b.order }) {
		if c.Outcome == trace.OK {
			good[c.Server] = append(good[c.Server], c)
		}
	}
	for _, f := range s.failures() {
		// A call sent before the failure says nothing of the server after it.
		i := slices.IndexFunc(good[f.server], func(c *call) bool { return c.order > f.order && c.Start >= f.at })
		if i < 0 {
			return 0, f.server, false
		}
		good[f.server] = good[f.server][i:]
		if took := good[f.server][0].End - f.at; server == "" || took > longest {
			longest, server = took, f.server
		}
	}
	return longest, server, true
}

func recoversWithin(j *judge, most time.Duration) {
	v := j.check("", j.limit.pos, "≤ "+duration(most))
	switch longest, server, ok := j.slowestRecovery(); {
	case server == "":
		v.lacks("no server failed").hint(needsFault)
	case !ok:
		v.fail("%s gave no good answer after it failed", server).
			hint("wait out its restart_backoff and call it again; some hosts never restart a server")
	default:
		v.decide(longest <= most, "%s (%s)", durationBeside(longest, most), server).
			hint("lower the server's restart_backoff, or call it again sooner")
	}
}
