package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/recorder"
)

// captureFlag adds --capture to a command that stores sessions. Its default is full.
func captureFlag(cmd *cobra.Command, capture *recorder.Capture) {
	(&captureValue{capture: capture}).add(cmd, "full, or summary to keep digests and sizes in place of payloads")
}

// auditCaptureFlag adds --capture with one more level, failures, which is its
// default. The command itself then leaves out the results of successful calls.
func auditCaptureFlag(cmd *cobra.Command, capture *recorder.Capture, failuresOnly *bool) {
	*failuresOnly = true
	(&captureValue{capture, failuresOnly}).add(cmd,
		"the `LEVEL` of the audit log: failures, full to keep successful results too, or summary for digests only")
}

// A captureValue is the value of --capture.
type captureValue struct {
	capture *recorder.Capture
	// failuresOnly is nil if the command lacks that level.
	failuresOnly *bool
}

func (v *captureValue) add(cmd *cobra.Command, usage string) { cmd.Flags().Var(v, "capture", usage) }

func (*captureValue) Type() string { return "LEVEL" }

func (v *captureValue) String() string {
	switch {
	case v.failuresOnly != nil && *v.failuresOnly:
		return "failures"
	case *v.capture == recorder.Summary:
		return "summary"
	}
	return "full"
}

func (v *captureValue) Set(level string) error {
	level = strings.ToLower(level)
	levels := []string{"full", "summary"}
	if v.failuresOnly != nil {
		levels = append(levels, "failures")
		*v.failuresOnly = level == "failures"
	}
	if !slices.Contains(levels, level) {
		return diag.Errorf("no such level").Suggest(level, levels)
	}
	*v.capture = recorder.Full
	if level == "summary" {
		*v.capture = recorder.Summary
	}
	return nil
}
