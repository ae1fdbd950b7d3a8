package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// startRecording stores a live session, whose events take their times from c. Those of
// several sessions then fall in the right order. A store that fails never ends the
// session: the failure is reported on stderr, and write then does nothing.
func startRecording(cmd *cobra.Command, s trace.Session, opts recorder.Options) (c clock.Clock, write func(trace.Event), finish func()) {
	s.Started = time.Now()
	write, finish = storeSession(cmd, s, opts)
	if s.Origin == trace.Recorded {
		write = withReaches(cmd, write)
	}
	return clock.RealSince(s.Started), write, finish
}

func storeSession(cmd *cobra.Command, s trace.Session, opts recorder.Options) (write func(trace.Event), finish func()) {
	report := func(err error) { printError(fmt.Errorf("%w\n  the session itself is not affected", err)) }
	exported := asCaptured(s, opts.Capture)
	store, err := openStore(cmd)
	if err != nil {
		report(err)
		return withTelemetry(exported, opts.Redactor, func(trace.Event) {}, func() {})
	}
	// A recording that has failed lets go of the file, so that a full disk can be pruned.
	opts.Failed = func(err error) { report(errors.Join(err, store.Close())) }
	recording := store.Begin(s, opts)
	return withTelemetry(exported, opts.Redactor, recording.Write, func() {
		_ = recording.Close() // Failed has reported it
		if err := store.Close(); err != nil {
			report(err)
		}
	})
}

// asCaptured describes a session to telemetry, which sends no payload of a summary.
func asCaptured(s trace.Session, capture recorder.Capture) trace.Session {
	s.Summary = capture == recorder.Summary
	return s
}
