package stream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const (
	// CloseGrace is how long a server may stay once its input has closed.
	CloseGrace = 2 * time.Second
	// SignalGrace is how long it may stay after a signal.
	SignalGrace = 2 * time.Second
	// AnswerGrace replaces CloseGrace while replies are pending. It starts
	// again with each line that the server writes.
	AnswerGrace = 30 * time.Second
)

// The signals that end a server which stays.
const (
	SIGTERM = "SIGTERM"
	SIGKILL = "SIGKILL"
)

// A Signal is a cause for a context's end that names what a server is sent in
// place of SIGTERM.
type Signal string

func (s Signal) Error() string { return "stopped by " + string(s) }

// EndBy returns the client's End for a context that has ended.
func EndBy(ctx context.Context) wire.Frame {
	signal, _ := errors.AsType[Signal](context.Cause(ctx))
	return wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: cmp.Or(string(signal), SIGTERM)}}
}
