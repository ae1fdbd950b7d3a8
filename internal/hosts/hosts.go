// Package hosts lists the agent hosts that mcpbench knows.
package hosts

import (
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/host"
)

// Named returns the host with that name, or nil.
func Named(name string) *host.Host { return host.Named(name) }

// Names lists the names of all hosts.
func Names() []string { return host.Names() }

// Load reads a configuration, in our format or in that of any host.
func Load(opts config.Options) (*config.Config, error) { return config.Load(opts) }
