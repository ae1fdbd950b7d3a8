package httpx

import (
	"context"
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Handler returns a Listener as a handler, whose connections end with ctx.
func Handler(ctx context.Context, dial wire.Dialer) http.Handler {
	l := &Listener{Dial: dial}
	l.prepare(ctx)
	context.AfterFunc(ctx, func() {
		l.endAll()
		l.stderr.Close()
	})
	return http.HandlerFunc(l.handle)
}
