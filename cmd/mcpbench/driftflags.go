package main

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/reports"
)

// driftFlags are the flags of the commands that compare two sessions.
type driftFlags struct {
	ignore, unmask []string
	junit          string
	strict, json   bool
}

func (f *driftFlags) add(cmd *cobra.Command) {
	ignoreFlag(cmd, &f.ignore, "compare only the type of the value at `PATH` in a result, and leave it out of the arguments")
	cmd.Flags().StringArrayVar(&f.unmask, "unmask", nil, "compare even the ids and times at `PATH` as they are")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail on compatible changes and changed descriptions too")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the comparison as JSON")
	cmd.Flags().StringVar(&f.junit, "junit", "", "write JUnit XML to `FILE` (- for stdout)")
}

// check finds, before any call is sent, what would keep the report from being written.
func (f *driftFlags) check() error {
	switch {
	case f.junit == "":
		return nil
	case f.junit == toStdout && f.json:
		return errors.New("--json and --junit write to the same place")
	}
	return checkReportPath("junit", f.junit)
}

// print gives a finished report, of what was recorded in file, in each form that was asked for.
func (f *driftFlags) print(cmd *cobra.Command, report *compare.Report, file string) error {
	junit := func(w io.Writer, r *compare.Report) error { return reports.JUnit(w, r.Run(file)) }
	if f.junit == toStdout {
		return printReport(cmd, report, report.Passed, false, junit)
	}
	if f.junit != "" {
		if err := writeReport(cmd, f.junit, func(w io.Writer) error { return junit(w, report) }); err != nil {
			return err
		}
	}
	return printReport(cmd, report, report.Passed, f.json, view.Drift)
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
