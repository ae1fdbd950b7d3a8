package main

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/recorder"
)

func TestOnlyAnAuditLogHasTheLevelFailures(t *testing.T) {
	var capture recorder.Capture
	var failuresOnly bool
	plain, audit := new(cobra.Command), new(cobra.Command)
	captureFlag(plain, &capture)
	auditCaptureFlag(audit, &capture, &failuresOnly)
	assert.Equal(t, "full", plain.Flag("capture").DefValue)
	assert.Equal(t, "failures", audit.Flag("capture").DefValue)
	for level, want := range map[string][]any{
		"failures": {recorder.Full, true}, "full": {recorder.Full, false}, "Summary": {recorder.Summary, false},
	} {
		require.NoError(t, audit.Flags().Set("capture", level))
		assert.Equal(t, want, []any{capture, failuresOnly}, level)
	}
	require.ErrorContains(t, audit.Flags().Set("capture", "ful"), `did you mean "full"`)
	require.ErrorContains(t, plain.Flags().Set("capture", "failures"), "use one of: full, summary")
}
