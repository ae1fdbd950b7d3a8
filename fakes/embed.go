package fakes

import (
	"context"
	"net/http"

	"github.com/mark3labs/mcp-go/client"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
)

// Client returns an initialised mcp-go client of a fresh server in this
// process. The session lasts until the client is closed or ctx ends.
func (s *Spec) Client(ctx context.Context, opts ...client.ClientOption) (*client.Client, error) {
	return stdio.Client(ctx, s.Server(clock.Real()).Dial, opts...)
}

// Handler serves a fresh server at /mcp, as on httptest.NewServer, until ctx ends.
func (s *Spec) Handler(ctx context.Context) http.Handler {
	return httpx.Handler(ctx, s.Server(clock.Real()).Dial)
}
