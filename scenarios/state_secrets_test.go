package scenarios_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFailedSetupShowsNoValueOfAVariable(t *testing.T) {
	t.Setenv("PLAIN", "open-sesame")
	s := run(t, "setup: [["+self("fail", "${PLAIN}")+"]]", steps(search))
	assert.Contains(t, failures(s), "ValueError: ${PLAIN}")
	assert.NotContains(t, s.Checks[0].Name+failures(s), "open-sesame")
}
