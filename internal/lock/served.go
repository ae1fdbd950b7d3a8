package lock

import (
	"cmp"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/gateway"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A served is a gateway over a setup of the lock. Its tools follow from that
// setup's, and to start it would apply the very lock that is being made.
type served struct {
	*config.Gateway
	setup  *Setup
	config *config.Config
}

func (l *Lock) gatewayOf(s *Setup, server *Server) *served {
	g := s.config.Server(server.Name).Gateway()
	if g == nil || server.Off {
		return nil
	}
	g.ProjectOnly = true
	cfg, err := hosts.Load(g.Options)
	if err != nil || l.SetupOf(cfg) == nil || l.SetupOf(cfg).err != nil {
		return nil
	}
	return &served{g, l.SetupOf(cfg), cfg}
}

func (g *served) catalog() *trace.Catalog {
	rules, err := g.config.Policy(g.Profile, g.Agent)
	if err != nil {
		return &trace.Catalog{Incomplete: err.Error()}
	}
	var catalogs []*trace.Catalog
	for _, declared := range g.config.Servers {
		server := cmp.Or(g.setup.Server(declared.Name), &Server{})
		if !rules.Needs(declared.Name) || declared.Gateway() != nil || server.Catalog == nil {
			continue
		}
		c := &trace.Catalog{Server: server.Name, Instructions: server.Catalog.Instructions}
		for _, tool := range server.tools() {
			tool.Hidden = rules.Decide(server.Name, tool).Action == policy.Deny
			c.Tools = append(c.Tools, tool)
		}
		catalogs = append(catalogs, c)
	}
	return gateway.Catalog(catalogs, g.Defer)
}
