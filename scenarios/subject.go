package scenarios

import (
	"context"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A subject is what a scenario tests: whatever stands between a source of calls
// and the servers. It is the harness, or a real host that is driven.
type subject interface {
	traits() traits
	// admit refuses a case that the subject cannot be made to perform.
	admit(*testCase) error
	// hostLabel names the host for a report.
	hostLabel(*config.Config) string
	// run opens a session, gives it to talk, and ends it. It returns notes for the reader.
	run(ctx context.Context, c *conversation, talk func(subjectSession)) (notes []string, err error)
}

// traits are the ways in which subjects differ.
type traits struct {
	origin trace.Origin
	// inProcess marks a subject that can run on the simulated clock, overlap its
	// rounds, and be told which servers to start.
	inProcess bool
	// ownModel marks one that takes a task, and no call from a source.
	ownModel bool
}

// A subjectSession is a subject with its servers, ready for calls.
type subjectSession interface {
	// catalogs waits for the servers' starts, and returns their tools.
	catalogs(context.Context) []*trace.Catalog
	// obstacle says why a call cannot be sent, if that is known beforehand.
	obstacle(context.Context, *callRequest) string
	// send makes calls together, and logs and returns each as its caller saw it.
	// One that it skips is nil.
	send(context.Context, []*callRequest) []*trace.Call
	// applyProfile moves to the conversation's profile, which has changed.
	applyProfile(context.Context)
}
