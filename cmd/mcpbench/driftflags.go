package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
)

// driftFlags are the flags of the commands that compare two sessions.
type driftFlags struct {
	ignore       []string
	strict, json bool
}

func (f *driftFlags) add(cmd *cobra.Command) {
	ignoreFlag(cmd, &f.ignore, "leave the value at `PATH`, in arguments or results, out of the comparison")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail on compatible changes and changed descriptions too")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the comparison as JSON")
}

// onlySide returns the one server of a session, or nil if it has none or several.
func onlySide(sides map[string]*compare.Side) (string, *compare.Side) {
	for name, side := range sides {
		if len(sides) == 1 {
			return name, side
		}
	}
	return "", nil
}
