package score

import (
	"cmp"
	"slices"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

func maxRestarts(j *judge, most int) {
	v := j.check("", j.limit.pos, "≤ "+words.Count(most, "restart"))
	v.lacks("no server was started")
	worst := -1
	for _, server := range j.servers() {
		if n := j.starts(server) - 1; n > worst {
			worst = n
			v.decide(n <= most, "%s (%s)", words.Count(n, "restart"), server).hint("raise the server's restart_backoff")
		}
	}
	if v.Passed && j.allRan(v) {
		j.didAnything(v)
	}
}

// starts counts a server's starts. A recording does not show which attempts its
// host took for one start, so there each connection that got past a probe counts.
func (s *indexedTrace) starts(server string) int {
	if !s.recorded() {
		return len(slices.DeleteFunc(s.notesOf(trace.Starting), func(n note) bool { return n.Server != server }))
	}
	conns := map[int]bool{}
	for _, c := range s.requests() {
		if c.Server == server && c.Method != "server/discover" {
			conns[c.Conn] = true
		}
	}
	return len(conns)
}

// writesOnce counts each write at its server. A caller may repeat a write whose
// answer it got, and may try again one that never ran.
func writesOnce(j *judge) {
	v := j.check("", j.limit.pos, "no write runs twice")
	key := func(c *trace.Call) string {
		return c.Name() + " " + canon.JSON(cmp.Or(c.Arguments(), "{}"), canon.Ignore{})
	}
	meant, lastLost := map[string]int{}, map[string]bool{}
	for _, c := range j.calls {
		if k := key(c.Call); c.RequestID != "" {
			if !lastLost[k] {
				meant[k]++
			}
			lastLost[k] = c.failed()
		}
	}
	readOnly := map[string]bool{}
	for _, t := range j.tools(everyTool) {
		readOnly[t.name] = t.ReadOnly()
	}
	ran, writes := map[string]int{}, 0
	for _, c := range j.arrivals() {
		if readOnly[c.Name()] || c.Continues() {
			continue
		}
		writes++
		if k := key(c); ran[k] == meant[k] {
			v.fail("%s ran %s with the same arguments", c.Name(), words.Count(ran[k]+1, "time")).
				hint("its reply was lost and it was sent again; check whether a write ran before repeating it")
			return
		}
		ran[key(c)]++
	}
	if writes == 0 {
		v.lacks("no write reached a server").hint("add a step that calls a tool that is not read-only")
		return
	}
	v.pass("%s, each once", words.Count(writes, "write"))
}

func noLeftovers(j *judge) {
	v := j.check("", j.limit.pos, "every server ends cleanly")
	conns, ended := j.trace.Conns(), 0
	for i := range j.trace.Events {
		e := &j.trace.Events[i]
		if !e.IsFrame() || e.From != trace.Server || e.Frame.Kind != wire.End || e.Side&trace.ClientSide == 0 {
			continue
		}
		ended++
		switch exit, server := e.Frame.Ending(), cmp.Or(conns[e.Conn].Server, "the server"); {
		case exit.Leftover:
			v.fail("%s left child processes behind", server).hint("a wrapper script should exec its server, or end it")
			return
		case exit.Forced:
			v.fail("%s had to be killed", server).hint("a server should exit when its standard input closes or, on HTTP, at SIGTERM")
			return
		}
	}
	if i := slices.IndexFunc(j.deaths, func(d death) bool { return d.atShutdown }); i >= 0 {
		v.fail("%s", j.deaths[i].text).hint("a server should exit with status 0 when its standard input closes")
		return
	}
	if ended == 0 || ended < len(conns) {
		v.lacks("the trace shows the end of %d of %s", ended, words.Count(len(conns), "connection"))
		return
	}
	if j.allRan(v) && j.didAnything(v) {
		v.pass("%s ended cleanly", words.Count(ended, "connection"))
	}
}
