package main

import (
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/reports/otlp"
)

// startTelemetry starts the live export that the OTEL_* variables ask for, if
// any. Its failures are warnings, and never change the exit status.
func startTelemetry() (telemetry *otlp.Exporter, stop func()) {
	telemetry, err := otlp.Start(true)
	if err != nil {
		warn(err)
	}
	return telemetry, func() {
		if err := telemetry.Close(); err != nil {
			warn(err)
		}
	}
}

// withTelemetry also exports the events of a live session.
func withTelemetry(s trace.Session, r *redact.Redactor, write func(trace.Event), finish func()) (func(trace.Event), func()) {
	telemetry, stop := startTelemetry()
	if telemetry == nil {
		return write, finish
	}
	export, end := telemetry.Follow(s, r)
	return func(e trace.Event) { write(e); export(e) }, func() { finish(); end(); stop() }
}
