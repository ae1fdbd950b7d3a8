package score

import (
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A death is a server's own failure, with no fault injected: a start that
// failed, an end that nobody asked for, or a crash as it shut down.
type death struct {
	server, text string
	// conn is zero for a failed start.
	conn, order int
	// atShutdown marks one that came after the client had closed the connection.
	atShutdown bool
	// expected says that a step expects to find the server unavailable for it.
	expected bool
	// step numbers the call that fails for it, if there is one.
	step int
}

// A connState is what the frames have shown of a connection so far.
type connState struct {
	*trace.Conn
	closed, signalled, faulted, used bool
}

func (j *judge) findDeaths() (deaths []death) {
	conns, latest, injected := map[int]*connState{}, map[string]*connState{}, map[string]bool{}
	for i := range j.trace.Events {
		switch e, c := &j.trace.Events[i], conns[j.trace.Events[i].Conn]; {
		case e.Open != nil:
			conns[e.Conn] = &connState{Conn: e.Open}
			latest[e.Open.Server] = conns[e.Conn]
		case e.Note != nil:
			n := e.Note
			injected[n.Server] = injected[n.Server] || n.Kind == trace.Injected
			if c := latest[n.Server]; c != nil {
				c.used, c.faulted = c.used || n.Kind == trace.Ready, c.faulted || n.Kind == trace.Injected
			}
			if n.Kind == trace.StartFailed && !injected[n.Server] {
				deaths = append(deaths, death{server: n.Server, text: n.Server + " did not start: " + n.Text, order: i})
			}
		case c == nil || e.Call != nil || e.Frame.Kind != wire.End || e.Side&trace.ClientSide == 0:
		case e.From == trace.Client:
			c.closed, c.signalled = true, c.signalled || e.Frame.Ending().Signal != ""
		case e.Frame.Fault == "" && c.diedBy(e.Frame.Ending()):
			d := death{server: c.Server, text: c.Server + " died: ", conn: e.Conn, order: i, atShutdown: c.closed}
			if c.closed {
				d.text = c.Server + " crashed by the end of the session: "
			}
			d.text += e.Frame.Ending().String()
			deaths = append(deaths, d)
		}
	}
	for i := range deaths {
		j.attribute(&deaths[i])
	}
	return deaths
}

// diedBy reports whether an exit was the server's own doing. A connection that
// was never ready, such as a probe's, is part of a start. The end of an HTTP
// session says nothing of its server, unless that is a program of ours which then exited.
func (c *connState) diedBy(exit *wire.Exit) bool {
	switch {
	case !c.used, c.faulted, c.signalled, exit.Forced, c.Transport == "http" && (c.Command == nil || exit.Reason != ""):
		return false
	case !c.closed:
		return true
	}
	return exit.Crashed()
}

// attribute finds whether a step expects a death, and else the step to fail:
// the server's last before it, or its first after.
func (j *judge) attribute(d *death) {
	// The server was down, for however many tries, between these two.
	up, back := 0, len(j.trace.Events)
	for _, n := range j.notes {
		switch {
		case n.Kind != trace.Ready || n.Server != d.server:
		case n.order < d.order:
			up = n.order
		default:
			back = min(back, n.order)
		}
	}
	var blamed *call
	lost := false
	for _, c := range j.calls {
		if c.Server != d.server || c.Step == 0 || len(j.plan.Steps) == 0 || c.stopped() {
			continue
		}
		met := c.Outcome == trace.Unavailable && (c.order > up && c.order < back || d.conn != 0 && c.Conn == d.conn)
		if met && j.plan.Steps[(c.Step-1)%len(j.plan.Steps)].Want.Wanted() == trace.Unavailable {
			d.expected = true
			return
		}
		if !lost && (met || blamed == nil || c.order < d.order && c.order > blamed.order) {
			blamed, lost = c, met
		}
	}
	if blamed != nil {
		d.step = blamed.Step
	}
}

// deadServers returns the deaths after which no limit on their server can hold:
// it never answered a call, or no step expected it to die. A session without
// steps may have had a death, if the server came back.
func (j *judge) deadServers() (dead []death) {
	for _, d := range j.deaths {
		lastAnswer := j.lastAnswers()[d.server]
		unexpected := !d.expected && (len(j.plan.Steps) > 0 || lastAnswer < d.order)
		if (lastAnswer == 0 || unexpected) && (!d.atShutdown || d.step > 0) {
			dead = append(dead, d)
		}
	}
	seen := map[string]bool{}
	for _, c := range j.calls { // a server over HTTP shows it only by its calls
		if c.Outcome != trace.Unavailable || c.RequestID == "" || seen[c.Server] {
			continue
		}
		seen[c.Server] = true
		if _, injected := j.first(trace.Injected, c.Server); !injected && j.lastAnswers()[c.Server] == 0 {
			dead = append(dead, death{server: c.Server, text: c.Server + " answered no call: " + c.Reason})
		}
	}
	return dead
}

func only(server string) func(string) bool { return func(name string) bool { return name == server } }

// findLastAnswers returns the order of each server's last answer to a call.
func (s *indexedTrace) findLastAnswers() map[string]int {
	last := map[string]int{}
	for _, c := range s.calls {
		if c.answered() {
			last[c.Server] = max(last[c.Server], c.order)
		}
	}
	return last
}
