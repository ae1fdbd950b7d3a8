package scenarios

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
)

func TestAnInterruptDoesNotWaitForScoring(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := untilDone(ctx, func() (*result.Scenario, error) {
		cancel()
		<-t.Context().Done()
		return &result.Scenario{}, nil
	})
	require.ErrorIs(t, err, context.Canceled)
}
