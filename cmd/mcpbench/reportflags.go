package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/reports"
)

// reportFlags are the flags that say how a result is reported.
type reportFlags struct {
	json, verbose, annotations bool
	baselineFile               string
	files                      []*reportFile
	coverage                   coverageFlags

	// baseline is loaded by check. It is nil if none was named.
	baseline *result.Run
}

type reportFile struct {
	reports.Format
	path string
}

func (f *reportFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print the whole result as JSON, in place of the scorecard")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every check of every scenario")
	flags.BoolVar(&f.annotations, "annotations", os.Getenv("GITHUB_ACTIONS") == "true", "mark failing lines for GitHub, on stderr (on in GitHub Actions)")
	flags.StringVar(&f.baselineFile, "baseline", "", "show what got better or worse since the result saved in `FILE`; only checks decide the exit status")
	f.coverage.add(cmd)
	for _, format := range reports.Formats() {
		file := &reportFile{Format: format}
		flags.StringVar(&file.path, format.Name, "", "write "+format.Summary+" to `FILE` (- for stdout)")
		f.files = append(f.files, file)
	}
}

// check loads the baseline, and finds before the run what would keep the
// reports from being written after it. No report may replace one of the inputs.
func (f *reportFlags) check(inputs ...string) (err error) {
	f.files = slices.DeleteFunc(f.files, func(file *reportFile) bool { return file.path == "" })
	taken := map[string]string{}
	if f.json {
		taken[toStdout] = "json"
	}
	for _, file := range f.files {
		path := filepath.Clean(file.path)
		if other := taken[path]; other != "" {
			return fmt.Errorf("--%s and --%s write to the same place", other, file.Name)
		}
		if slices.ContainsFunc(inputs, func(input string) bool { return filepath.Clean(input) == path }) {
			return fmt.Errorf("--%s would replace its own input, %s", file.Name, path)
		}
		taken[path] = file.Name
		if err := checkReportPath(file.Name, file.path); err != nil {
			return err
		}
	}
	if f.baselineFile != "" {
		f.baseline, err = result.Load(f.baselineFile)
	}
	return err
}

// detailed reports whether some report shows payloads, token counts or coverage.
func (f *reportFlags) detailed() bool {
	return f.json || f.coverage.wanted() || f.baseline != nil || len(f.files) > 0
}

// write writes every report that was asked for, and returns the error that
// gives the run's exit status.
func (f *reportFlags) write(cmd *cobra.Command, run *result.Run) error {
	if err := f.coverage.apply(run); err != nil {
		return err
	}
	if f.baseline != nil {
		run.Changes = result.Compare(f.baseline, run)
		run.SetTaskBaselines(f.baseline)
	}
	// Files come first, so that they are written even if stdout is closed.
	var errs []error
	show := func(w io.Writer, run *result.Run) error { return reports.Scorecard(w, run, f.verbose) }
	for _, file := range f.files {
		if file.path == toStdout {
			show = file.Write
		} else {
			errs = append(errs, writeReport(cmd, file.path, func(w io.Writer) error { return file.Write(w, run) }))
		}
	}
	if f.json {
		errs = append(errs, reports.JSON(cmd.OutOrStdout(), run))
	} else {
		errs = append(errs, show(cmd.OutOrStdout(), run))
	}
	if f.annotations {
		errs = append(errs, reports.Annotations(cmd.ErrOrStderr(), run, os.Getenv("GITHUB_WORKSPACE")))
	}
	err := errors.Join(errs...)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(run.Scenarios, func(s *result.Scenario) bool { return s.Error != "" }):
		return exitStatus(exitCannotRun)
	case !run.Passed:
		return exitStatus(exitFailed)
	}
	return nil
}
