package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// openStore returns the store that --db names, or the default one. It touches
// no file, so it is instant.
func openStore(cmd *cobra.Command) (*recorder.Store, error) {
	path, err := cmd.Flags().GetString("db")
	if err != nil {
		return nil, err
	}
	if path == "" {
		dir, err := os.Getwd()
		if err == nil {
			path, err = project.DefaultStore(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("find the trace database: %w\n  hint: name one with --db", err)
		}
	}
	return recorder.Open(path)
}

// withStore makes a command's RunE from a function that needs the store.
func withStore(run func(*cobra.Command, *recorder.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, err := openStore(cmd)
		if err != nil {
			return err
		}
		defer store.Close()
		return run(cmd, store, args)
	}
}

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
