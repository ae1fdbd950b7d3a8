package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// startRecording stores a live session. A store that fails never ends that
// session: the failure is reported on stderr, and write then does nothing.
func startRecording(cmd *cobra.Command, s trace.Session, opts recorder.Options) (write func(trace.Event), finish func()) {
	opts.Failed = func(err error) { printError(fmt.Errorf("%w\n  the session itself is not affected", err)) }
	store, err := openStore(cmd)
	if err != nil {
		opts.Failed(err)
		return withTelemetry(s, opts.Redactor, func(trace.Event) {}, func() {})
	}
	recording := store.Begin(s, opts)
	return withTelemetry(s, opts.Redactor, recording.Write, func() {
		_ = recording.Close() // Failed has reported it
		_ = store.Close()
	})
}
