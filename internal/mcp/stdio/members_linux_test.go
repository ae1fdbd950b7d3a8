package stdio

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestAZombieIsNoLeftover(t *testing.T) {
	cmd := exec.Command("cat")
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	g, err := startGroup(cmd)
	require.NoError(t, err)
	assert.False(t, g.emptiesWithin(time.Millisecond))

	require.NoError(t, input.Close())
	require.NoError(t, unix.Waitid(unix.P_PID, g.id, &unix.Siginfo{}, unix.WEXITED|unix.WNOWAIT, nil))
	assert.False(t, g.finish())
	require.NoError(t, cmd.Wait())
}

func TestAServerThatWorksOnItsWayOutIsNotForced(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, shell(`cat; timeout --foreground 3 sh -c 'while :; do :; done'; exit 0`).Dial)
	assert.Equal(t, wire.Exit{}, server.Close())
}
