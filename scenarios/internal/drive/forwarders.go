package drive

import (
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

// A dialect is a host.Program under its old names. FORWARDER: use driver.program.
type dialect struct {
	readResource, refusal, failure, preamble, preambleEnd string
	asks                                                  bool
}

// FORWARDER: dialect != &codex is !driver.program.Namespaces.
var codex = newDialect(hosts.Named("codex").Program)

func newDialect(p *host.Program) dialect {
	return dialect{p.ReadResource, p.Refusal, p.Failure, p.Preamble, p.PreambleEnd, p.Approval != nil}
}

func dialectOf(p *host.Program) *dialect {
	if p.Namespaces {
		return &codex
	}
	return new(newDialect(p))
}
