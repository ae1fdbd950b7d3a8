package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/result"
)

// coverageFlags show, and gate on, the tools that no call reached.
type coverageFlags struct {
	show bool
	min  *float64
}

func (f *coverageFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.show, "coverage", false, "show the tools that no call reached")
	cmd.Flags().Func("min-coverage", "fail unless calls reached this `SHARE` of the tools, such as 80%", func(text string) error {
		digits, marked := strings.CutSuffix(text, "%")
		percent, err := strconv.ParseFloat(digits, 64)
		if err != nil || !(percent >= 0 && percent <= 100) || !marked && percent > 0 && percent <= 1 {
			return errors.New("expected a percentage from 0% to 100%")
		}
		f.min = &percent
		return nil
	})
}

func (f *coverageFlags) wanted() bool { return f.show || f.min != nil }

// apply judges the run by the limit given here, or else by the one that it was saved with.
func (f *coverageFlags) apply(run *result.Run) error {
	if f.wanted() && run.Coverage == nil {
		return errors.New("a result holds no coverage\n  hint: run its scenarios again with this version of mcpbench")
	}
	if f.wanted() {
		run.Coverage.Shown, run.Coverage.Min = true, cmp.Or(f.min, run.Coverage.Min)
	}
	run.GateCoverage()
	return nil
}
