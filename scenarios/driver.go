package scenarios

import (
	"context"
	"io"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
)

// A Driver runs a real agent in place of the harness.
type Driver = drive.Driver

// NewDriver returns the driver of an agent, as run --drive names it. The agent
// starts bridge, a command that calls Bridge, for each stdio server.
func NewDriver(agent string, bridge []string) (*Driver, error) { return drive.New(agent, bridge) }

// Bridge serves, on in and out, one server of a run that drives an agent.
func Bridge(ctx context.Context, socket, route string, in io.Reader, out, errOut io.Writer) (wire.Exit, error) {
	return drive.Bridge(ctx, socket, route, in, out, errOut)
}
