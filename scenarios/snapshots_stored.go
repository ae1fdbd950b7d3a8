package scenarios

import (
	"context"
	"slices"

	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/inputs"
	"github.com/mcpbench/mcpbench/internal/snapshot"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// needsStored reports whether the case must learn which ids its servers have stored: to write its snapshots, or to check some.
func (c *testCase) needsStored() bool {
	if !c.hasSnapshots() || !c.startsLiveServer() || !c.suite.subject.traits().inProcess {
		return false
	}
	if c.suite.opts.Update {
		return true
	}
	entries, _ := c.loadSnapshots() // checkSnapshotFile has read it
	return slices.ContainsFunc(entries, snapshot.Entry.HasUnsureID)
}

// findStored plays the steps that only read, in a session of their own. An id that
// this session and the next both give was made by neither.
func (c *testCase) findStored(ctx context.Context) generated.Stored {
	e := c.execution()
	e.source, e.faults, e.onlyReads = c.playSteps(1), nil, true
	t, _, err := e.run(ctx)
	if err != nil || len(t.Notes(trace.StartFailed))+len(t.Notes(trace.Aborted)) > 0 {
		return nil // nothing is known, and the next session shows a failure that lasts
	}
	stored := generated.Stored{}
	for _, call := range c.redactor().Trace(t).Calls() {
		stored.Add(call)
	}
	return stored
}

// withholdWrite lets through a tool that is read-only. It goes by the name of one that
// does not say, unless its server is guarded, since each run sends that call anyway.
func (c *conversation) withholdWrite(r *callRequest, tool trace.Tool) (obstacle string) {
	name := inputs.Words(tool.Name)
	reads := len(name) > 0 && slices.Contains([]string{"get", "list", "find", "search", "show", "describe", "lookup", "whoami"}, name[0]) &&
		!slices.Contains(name, "or") && !slices.Contains(name, "and") && !slices.Contains(name, "next")
	unmarked := !tool.Get("annotations.readOnlyHint").Exists() && (!c.guarded || !c.of.guards(r.server))
	if c.policy.ReadOnly(r.server, tool) || reads && unmarked {
		return ""
	}
	return "it may write"
}
