package scenarios_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios"
)

func TestFourMergedShardsEqualOneRun(t *testing.T) {
	write(t, "matrix: {profile: [writing, reading]}", steps(search))
	for i := range 12 {
		text := "config: mcpbench.yaml\n" + steps(search) + "\n" + expect("latency", fmt.Sprintf("max: %dms", 20*i))
		require.NoError(t, os.WriteFile(fmt.Sprint(i, ".scenario.yaml"), []byte(text), 0o600))
	}
	saved := func(shard string) []byte {
		run, err := scenarios.Run(t.Context(), scenarios.Options{Shard: shard})
		require.NoError(t, err)
		assert.Equal(t, shard == "", len(run.Scenarios) == 14)
		text, err := json.Marshal(run)
		require.NoError(t, err)
		return text
	}
	paths := []string{"4", "2", "3", "1"}
	for _, path := range paths {
		require.NoError(t, os.WriteFile(path, saved(path+"/4"), 0o600))
	}
	merged, err := result.Merge(paths...)
	require.NoError(t, err)
	text, err := json.Marshal(merged)
	require.NoError(t, err)
	assert.JSONEq(t, string(saved("")), string(text))

	for _, bad := range []string{"0/4", "5/4", "2", "a/b"} {
		_, err = scenarios.Run(t.Context(), scenarios.Options{Shard: bad})
		assert.ErrorContains(t, err, "is not a shard")
	}
}
