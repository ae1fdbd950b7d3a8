package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/generated"
)

// driftFlags are the flags of the commands that compare two sessions.
type driftFlags struct {
	ignore, unmask []string
	strict, json   bool
}

func (f *driftFlags) add(cmd *cobra.Command) {
	ignoreFlag(cmd, &f.ignore, "compare only the type of the value at `PATH` in a result, and leave it out of the arguments")
	cmd.Flags().StringArrayVar(&f.unmask, "unmask", nil, "compare even the ids and times at `PATH` as they are")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail on compatible changes and changed descriptions too")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the comparison as JSON")
}

// rules reads the paths of the flags, and a fixture's own.
func (f *driftFlags) rules(more ...string) (generated.Rules, error) {
	mask, err := canon.ParseIgnore(slices.Concat(more, f.ignore))
	unmask, unmaskErr := canon.ParseIgnore(f.unmask)
	return generated.Rules{Mask: mask, Unmask: unmask}, errors.Join(err, unmaskErr)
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
