package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/snapshot"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// findOwn notes the servers whose code is in the project.
func (e *Export) findOwn(names map[string]string, configured bool) {
	e.own = map[string]bool{}
	for server, name := range names {
		if conn := e.Live[server]; configured {
			e.own[server] = OwnServer(project.RootOr(""), e.Config.Server(name)) || hasLiveStarter(project.RootOr(""), name) && e.Config.Server(name).Live()
		} else {
			e.own[server] = Own(project.RootOr(""), conn.Dir, conn.Command)
		}
	}
}

// RunsLive reports whether the scenario that was written starts a server, and does not replay it.
func (e *Export) RunsLive(server string) bool { return e.own[server] }

// MustBeFixed reports whether the call at an index failed, and is expected to work.
// In a session of one's own server, a refusal among good answers is an answer too.
func (e *Export) MustBeFixed(i int) bool {
	c := e.Calls[i]
	if c.Outcome == trace.OK || i < e.Context {
		return false
	}
	refused := c.Outcome == trace.ToolError || c.Outcome == trace.Error && gjson.Get(c.Error, "code").Int() != mcp.INTERNAL_ERROR
	return e.OneCall || !e.own[c.Server] || !refused || !slices.ContainsFunc(e.Calls, func(c *trace.Call) bool { return c.Outcome == trace.OK })
}

// stepNames names each step that has a snapshot, so that it keeps it as others come and go.
func (e *Export) stepNames() []string {
	names, taken := make([]string, len(e.Calls)), map[string]bool{}
	for i, c := range e.Calls {
		if !e.own[c.Server] || i < e.Context {
			continue
		}
		name := "read"
		if c.Method != trace.ReadResource {
			name = cmp.Or(PlainName(c.Target), "call")
		}
		names[i] = distinct(name, func(name string) bool { return taken[name] })
		taken[names[i]] = true
	}
	return names
}

// snapshots returns the text of the scenario's snapshots, or "" if there are none.
// A call that must be fixed has none until the fix is recorded.
func (e *Export) snapshots(dir string) (string, error) {
	var steps []snapshot.Step
	names, local := e.stepNames(), generated.ProjectAt(project.RootOr(dir))
	for i, call := range e.described() {
		if e.own[call.Server] {
			call.Local = local
		}
		if !e.Trace.Simulated {
			call.During = generated.SpanOf(e.Trace.Started, call.Call)
		}
		if !e.MustBeFixed(i) {
			steps = append(steps, snapshot.Step{Call: call, Key: names[i]})
		}
	}
	entries := snapshot.Take(steps)
	if len(entries) == 0 {
		return "", nil
	}
	return snapshot.Format(entries)
}

// fromDir gives a file of the project as seen from dir, since the project lies elsewhere on the next machine.
func fromDir(dir, word string) string {
	if _, inProject := project.Within(project.RootOr(""), word); inProject && filepath.IsAbs(word) && exists(word) {
		return "./" + project.Relative(dir, word)
	}
	return word
}
