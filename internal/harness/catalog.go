package harness

import (
	"context"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// Catalog is Catalogs for one enabled server. The catalog is nil for a server
// that has never been up, and is the same pointer until it changes. It is not
// current if ctx ended while the server was still starting or listing.
func (h *Harness) Catalog(ctx context.Context, server string) (c *trace.Catalog, current bool) {
	s := h.byName[server]
	s.prepare(ctx, false)
	h.mu.Lock()
	defer h.mu.Unlock()
	return s.catalog, s.busy == nil
}
