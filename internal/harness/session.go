package harness

import (
	"context"
	"slices"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Session returns an enabled server's session, for what is no call, such as a
// listing of prompts. It is nil if the server is down, or still starting when
// ctx ends, or if it has tools and none of them is offered.
func (h *Harness) Session(ctx context.Context, server string) *client.Session {
	s := h.byName[server]
	s.prepare(ctx, false)
	v := s.view()
	offered := func(t trace.Tool) bool { return !t.Hidden }
	if v.session == nil || len(v.catalog.Tools) > 0 && !slices.ContainsFunc(v.catalog.Tools, offered) {
		return nil
	}
	return v.session
}
