package harness

import (
	"context"
	"runtime"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// listingSlots keeps programs that compete for the processor from running out
// each other's time to start.
var listingSlots = make(chan struct{}, 4*runtime.GOMAXPROCS(0))

// List starts the servers on the real clock, gives read the harness unless the
// start failed, and ends them. It returns the trace of all that.
func List(ctx context.Context, opts Options, read func(*Harness)) (*trace.Trace, error) {
	t := &trace.Trace{Session: trace.Session{Origin: trace.Run}}
	opts.Clock, opts.startSlots = clock.Real(), listingSlots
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
