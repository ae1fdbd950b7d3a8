package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports/otlp"
)

func traceOTLPCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "otlp SESSION...",
		Short: "Send stored sessions to an OpenTelemetry collector",
		Long: `Send stored sessions to an OpenTelemetry collector, as spans and histograms.

A session is an id such as s12, last or all. The standard OTEL_* variables say
where to. Spans keep their recorded times, and carry no payloads by default.`,
		Example: "  OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318 mcpbench trace otlp last",
		Args:    cobra.MinimumNArgs(1),
		RunE:    withStore(sendSessions),
	}
}

func sendSessions(cmd *cobra.Command, store *recorder.Store, refs []string) error {
	sessions, err := findSessions(store, refs)
	if err != nil {
		return err
	}
	redactor, err := newRedactor(cmd, nil)
	if err != nil {
		return err
	}
	telemetry, err := otlp.Start(false)
	if err != nil {
		return err
	}
	if telemetry == nil {
		return diag.Errorf("the environment names no collector, or turns the export off").
			Hintf("set OTEL_EXPORTER_OTLP_ENDPOINT to a URL such as http://localhost:4318")
	}
	for _, s := range sessions {
		t, err := store.Load(s.ID)
		err = errors.Join(err, cmd.Context().Err())
		if err != nil {
			return errors.Join(err, telemetry.Close())
		}
		telemetry.Export(t, redactor)
	}
	if err := telemetry.Close(); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "Sessions sent:", len(sessions))
	return err
}
