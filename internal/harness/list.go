package harness

import (
	"context"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// List starts the servers on the real clock, gives read the harness unless the
// start failed, and ends them. It returns the trace of all that.
func List(ctx context.Context, opts Options, read func(*Harness)) (*trace.Trace, error) {
	t := &trace.Trace{Session: trace.Session{Origin: trace.Run}}
	opts.Clock = clock.Real()
	opts.Log = trace.NewLog(opts.Clock, t.Write)
	h, err := New(ctx, opts)
	if err != nil {
		return t, err
	}
	defer h.Close()
	err = h.Start()
	if err == nil {
		read(h)
	}
	return t, err
}
