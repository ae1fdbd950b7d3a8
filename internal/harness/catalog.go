package harness

import (
	"context"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Catalogs waits for the starts under way, and returns the current catalog of
// each server that was started, in the configuration's order. One that could
// not be listed is empty and incomplete.
func (h *Harness) Catalogs(ctx context.Context) []*trace.Catalog {
	clock.Each(h.Clock, len(h.servers), func(i int) { h.servers[i].prepare(ctx, false) })
	var catalogs []*trace.Catalog
	for _, s := range h.servers {
		switch v := s.view(); {
		case v.catalog != nil:
			catalogs = append(catalogs, v.catalog)
		case v.started:
			catalogs = append(catalogs, &trace.Catalog{Server: s.cfg.Name, Incomplete: v.failure})
		}
	}
	return catalogs
}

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

// Relist makes the next Catalogs ask every running server for its tools again.
func (h *Harness) Relist() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.servers {
		s.stale = true
	}
}

// List starts the servers on the real clock, gives read the harness unless the
// start failed, and ends them. It returns the trace of all that.
func List(ctx context.Context, opts Options, read func(*Harness)) (*trace.Trace, error) {
	t := &trace.Trace{Session: trace.Session{Origin: trace.Run}}
	opts.Clock = clock.Real()
	opts.Log = trace.NewLog(opts.Clock, t.Write)
	h, err := New(ctx, opts)
	if err != nil {
		return t, err
	}
	defer h.Close()
	if err = h.Start(); err == nil {
		read(h)
	}
	return t, err
}
