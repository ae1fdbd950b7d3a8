package harness

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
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

// RelistExpired is Relist for the servers whose list has outlived its ttlMs.
func (h *Harness) RelistExpired() {
	for _, s := range h.servers {
		if session := s.view().session; session != nil && session.ToolsStale() {
			h.mu.Lock()
			s.stale = true
			h.mu.Unlock()
		}
	}
}

func (s *server) list(session *client.Session, timeout time.Duration) (*trace.Catalog, error) {
	s.h.mu.Lock()
	s.stale = false
	s.h.mu.Unlock()
	if info := session.Info; s.h.StandsForHost && s.h.Config.Host.NeedsDeclared && info.Capabilities.Tools == nil {
		return &trace.Catalog{Version: info.ServerInfo.Version, Instructions: info.Instructions}, nil
	}
	return session.Tools(s.h.startCtx, timeout, s.h.Config.Host.FirstPageOnly)
}

func (s *server) refresh() {
	v := s.view()
	if v.session == nil {
		return
	}
	catalog, err := s.list(v.session, s.cfg.StartTimeout)
	if err != nil {
		catalog.Tools = v.catalog.Tools
	}
	s.h.mu.Lock()
	defer s.h.mu.Unlock()
	s.offer(catalog)
}

// offer applies the policy to a listing. Calls use the same decisions, so what
// is hidden cannot be called. The caller holds the lock.
func (s *server) offer(listed *trace.Catalog) {
	catalog := *listed
	catalog.Server, catalog.Tools = s.cfg.Name, slices.Clone(listed.Tools)
	decisions := make(map[string]trace.Decision, len(catalog.Tools))
	var withheld map[string]trace.Decision
	if s.h.Withhold != nil {
		withheld = s.h.Withhold(&catalog)
	}
	lost := s.h.losesList(catalog.Tools)
	named, order := map[string]bool{}, slices.All(catalog.Tools)
	keepsLast := s.h.StandsForHost && s.h.Config.Host.Model.Rewrites().KeepsLast
	if keepsLast {
		order = slices.Backward(catalog.Tools)
	}
	for i := range order {
		tool := &catalog.Tools[i]
		tool.Dropped = false
		d := s.h.Policy.Decide(s.cfg.Name, *tool)
		if _, kept := s.h.Config.Host.Model.ToolName(s.cfg.Name, tool.Name); !kept && d.Action != policy.Deny {
			d = trace.Decision{Action: policy.Deny, Rule: s.h.Config.Host.Name + " drops a tool with so long a name"}
		}
		if !keepsLast || d.Action != policy.Deny { // such a host filters before it names
			if rule := cmp.Or(lost, s.h.keepsFromModel(s.cfg.Name, *tool, named)); rule != "" && d.Action != policy.Deny {
				d, tool.Dropped = trace.Decision{Action: policy.Deny, Rule: rule}, true
			}
		}
		if held, ok := withheld[tool.Name]; ok && d.Action != policy.Deny {
			d = held
		}
		tool.Hidden = d.Action == policy.Deny || s.withdrawn
		if _, listedTwice := decisions[tool.Name]; !listedTwice || !tool.Dropped {
			decisions[tool.Name] = d
		}
	}
	s.catalog, s.decisions = &catalog, decisions
	s.h.Log.Note(trace.Note{Kind: trace.Offered, Server: s.cfg.Name, Catalog: &catalog})
}

func (s *server) notified(m wire.Message) {
	switch ofTools := m.Method == string(mcp.MethodNotificationToolsListChanged); {
	case ofTools && !s.h.Config.Host.IgnoresListChanged:
		s.h.mu.Lock()
		s.stale = true
		s.h.mu.Unlock()
		s.h.changed()
	case !ofTools && s.h.Notified != nil:
		s.h.Notified(s.cfg.Name, m)
	}
}
