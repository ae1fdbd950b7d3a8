package main

import (
	"fmt"
	"sync"

	"github.com/spf13/cobra"
)

// A writeGuard stands before calls that are sent again to a live server and
// could do harm there.
type writeGuard struct{ allowed bool }

func (g *writeGuard) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.allowed, "allow-writes", false, "send a live server even the calls that are not read-only, without asking")
}

// confirmer returns a function that says whether such a call may be sent. It
// asks at a terminal, one question at a time, and otherwise says no.
func (g *writeGuard) confirmer(cmd *cobra.Command) func(tool, arguments string) bool {
	var asking sync.Mutex
	return func(tool, arguments string) bool {
		if g.allowed {
			return true
		}
		asking.Lock()
		defer asking.Unlock()
		return confirm(cmd, fmt.Sprintf("%s is not read-only. Send it to the live server with %s?", tool, arguments))
	}
}
