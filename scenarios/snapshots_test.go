package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFailedSnapshotPointsAtItsOwnCall(t *testing.T) {
	const step = "{call: mcp.docs.search, args: {query: holiday}, expect: {snapshot: true}}"
	var calls []int
	for _, check := range run(t, steps("{parallel: ["+step+", "+step+"]}", step)).Checks {
		if strings.HasPrefix(check.Name, "snapshot") {
			assert.Equal(t, "no evidence: the snapshot is missing", check.Actual)
			calls = append(calls, check.Call)
		}
	}
	assert.Equal(t, []int{1, 2, 3}, calls)
}
