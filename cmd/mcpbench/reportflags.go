package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/reports"
)

// reportFlags are the flags that say how a result is reported.
type reportFlags struct {
	json, verbose, annotations bool
	baselineFile               string
	files                      []*reportFile

	// baseline is loaded by check. It is nil if none was named.
	baseline *result.Run
}

type reportFile struct {
	reports.Format
	path string
}

const toStdout = "-"

func (f *reportFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print the whole result as JSON, in place of the scorecard")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every check of every scenario")
	flags.BoolVar(&f.annotations, "annotations", os.Getenv("GITHUB_ACTIONS") == "true", "mark failing lines for GitHub, on stderr (on in GitHub Actions)")
	flags.StringVar(&f.baselineFile, "baseline", "", "show what got better or worse since the result saved in `FILE`; only checks decide the exit status")
	for _, format := range reports.Formats() {
		file := &reportFile{Format: format}
		flags.StringVar(&file.path, format.Name, "", "write "+format.Summary+" to `FILE` (- for stdout)")
		f.files = append(f.files, file)
	}
}

// check loads the baseline, and finds before the run what would spoil the
// reports after it. No report may replace one of the inputs.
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

// detailed reports whether some report shows payloads or token counts.
func (f *reportFlags) detailed() bool { return f.json || f.baseline != nil || len(f.files) > 0 }

// write writes every report that was asked for, and returns the error that
// gives the run's exit status.
func (f *reportFlags) write(cmd *cobra.Command, run *result.Run) error {
	if f.baseline != nil {
		run.Changes = result.Compare(f.baseline, run)
	}
	// Files come first, so that a closed pipe cannot cost them.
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
	switch err := errors.Join(errs...); {
	case err != nil:
		return err
	case slices.ContainsFunc(run.Scenarios, func(s *result.Scenario) bool { return s.Error != "" }):
		return exitStatus(exitCannotRun)
	case !run.Passed:
		return exitStatus(exitFailed)
	}
	return nil
}

// checkReportPath makes the folder for a report, and refuses a path that was
// meant for something else, as when the flag's own value is left out.
func checkReportPath(flag, path string) error {
	if path == toStdout {
		return nil
	}
	ext := strings.ToLower(filepath.Ext(path))
	foreign := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl", ".jsonc", ".toml", ".db"}, ext)
	info, err := os.Stat(path)
	if flag == "save" && ext == ".json" {
		foreign = err == nil && info.Size() > 0 && !isSavedResult(path)
	}
	if foreign || err == nil && info.IsDir() || strings.HasPrefix(path, "-") {
		return diag.Errorf("--%s will not write to %s", flag, path).Hintf("--%s takes the name of the report to write", flag)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}

func isSavedResult(path string) bool {
	_, err := result.Load(path)
	return err == nil
}

// writeReport replaces the file at path with what draw writes.
func writeReport(cmd *cobra.Command, path string, draw func(io.Writer) error) error {
	if path == toStdout {
		return draw(cmd.OutOrStdout())
	}
	var b bytes.Buffer
	if err := draw(&b); err != nil {
		return err
	}
	// A link, a pipe or a device is written through, never replaced.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, b.Bytes(), 0o666)
	}
	return maybe.WriteFile(path, b.Bytes(), 0o666)
}
