package replay

import (
	"context"
	"net/http"

	"github.com/mark3labs/mcp-go/client"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
)

// Client returns an initialised mcp-go client of a fresh replay in this
// process. A miss is an error from the call. The session lasts until the
// client is closed or ctx ends.
func (f *Fixture) Client(ctx context.Context, opts Options, clientOpts ...client.ClientOption) (*client.Client, error) {
	return stdio.Client(ctx, f.Server(clock.Real(), opts).Dial, clientOpts...)
}

// Handler serves a fresh replay at /mcp, as on httptest.NewServer, until ctx ends.
func (f *Fixture) Handler(ctx context.Context, opts Options) http.Handler {
	return httpx.Handler(ctx, f.Server(clock.Real(), opts).Dial)
}
