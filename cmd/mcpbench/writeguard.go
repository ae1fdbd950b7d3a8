package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/writeguard"
)

// writeGuard is the flag of a command that sends calls to a live server.
type writeGuard struct{ allowed bool }

func (g *writeGuard) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.allowed, "allow-writes", false, "send a live server even the calls that are not read-only, without asking")
}

// confirmer returns the consent that the flag gives, or else the person at the terminal.
func (g *writeGuard) confirmer(cmd *cobra.Command) writeguard.Consent {
	return writeguard.NewConsent(g.allowed, func(question string) bool { return confirm(cmd, question) })
}
