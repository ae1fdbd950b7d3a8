package scenarios

import (
	"context"
	"slices"

	"github.com/mcpbench/mcpbench/internal/generated"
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
// the next session gives too, or shares with the snapshots, was not made by it.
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
	if c.suite.opts.Update {
		entries, _ := c.loadSnapshots() // checkSnapshotFile has read it
		for _, e := range entries {
			stored.AddAnswer(e.Answer)
			for _, u := range e.Unsure {
				stored[u.Text] = true
			}
		}
	}
	return stored
}
