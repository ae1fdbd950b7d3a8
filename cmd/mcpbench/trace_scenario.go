package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports"
)

// exportScenario is trace export --scenario.
func (f *exportFlags) exportScenario(cmd *cobra.Command, store *recorder.Store, refs []string) error {
	export, err := f.gather(cmd, store, refs)
	if err != nil {
		return err
	}
	path := scenarioPath(f.output, export.Calls[len(export.Calls)-1])
	files, err := export.Write(path)
	if err != nil {
		return err
	}
	for _, err := range surprises(export) {
		warn(err)
	}
	if f.json {
		return reports.JSON(cmd.OutOrStdout(), files)
	}
	return view.FilesWritten(cmd.OutOrStdout(), files, nextSteps(export, path)...)
}

// gather reads from the store and the project all that a scenario is written from.
func (f *exportFlags) gather(cmd *cobra.Command, store *recorder.Store, refs []string) (*scaffold.Export, error) {
	export := &scaffold.Export{Named: f.config.options(), Ignore: f.ignore, Live: map[string]trace.Conn{}}
	sessions, err := f.choose(cmd, store, refs, export)
	if err != nil {
		return nil, err
	}
	if len(export.Calls) == 0 {
		return nil, diag.Errorf("no call was sent to a server, so there are no steps to write").Hintf("see mcpbench trace calls")
	}
	for _, id := range sessions {
		conns, err := store.Connections(id)
		if err != nil {
			return nil, err
		}
		for _, c := range conns {
			// A scenario is trusted by whoever runs it, so it gets only this user's own commands.
			if c.Own && c.Backend == trace.Live {
				export.Live[c.Name] = c.Conn
			}
		}
	}
	export.Config, err = f.projectConfig()
	return export, err
}

// surprises returns what a scenario that has been written does that its user may not expect.
func surprises(e *scaffold.Export) (warnings []error) {
	if why := e.Trace.Incomplete; why != "" {
		warnings = append(warnings, fmt.Errorf("the session is incomplete, so the scenario fails until run --update records it again: %s", why))
	}
	writes, refusals := false, 0
	var hidden []string
	for i, c := range e.Calls {
		writes = writes || e.RunsLive(c.Server) && e.Writes(c)
		if e.RunsLive(c.Server) {
			_, unknown := redact.Builtin().Refill(cmp.Or(c.Arguments(), c.Target), os.Environ())
			hidden = ordered.Distinct(hidden, unknown)
		}
		if i >= e.Context && c.Outcome != trace.OK && !e.MustBeFixed(i) {
			refusals++
		}
	}
	if refusals > 0 {
		warnings = append(warnings, diag.Errorf("%s ended in an error, and the scenario expects the same again", words.Count(refusals, "call")).
			Hintf("if one is a bug, export that call alone, by its id from trace calls --failed"))
	}
	if len(hidden) > 0 {
		warnings = append(warnings, diag.Errorf("the scenario sends your server a secret that was not stored: %s", strings.Join(hidden, ", ")).
			Hintf("have it in an environment variable when you run the scenario, or write a test value in the step"))
	}
	if writes {
		warnings = append(warnings, diag.Errorf("the scenario runs your server, and calls tools that are not read-only").
			Hintf("if the server keeps data from run to run, have it keep that in ${MCPBENCH_TMP}"))
	}
	return warnings
}

// nextSteps says what to run.
func nextSteps(e *scaffold.Export, path string) []string {
	var broken, replayed bool
	for i, c := range e.Calls {
		broken, replayed = broken || e.MustBeFixed(i), replayed || e.MustBeFixed(i) && !e.RunsLive(c.Server)
	}
	run := "mcpbench run " + path
	switch {
	case replayed:
		return []string{
			run + "           fails, as the recording did",
			"mcpbench run --live " + path + "    checks a fix",
			"mcpbench run --update " + path + "  records the fix, so that it passes offline",
		}
	case broken:
		return []string{run + "           runs your server, and fails", "mcpbench run --update " + path + "  after the fix, keeps its answer as a snapshot"}
	}
	return []string{run}
}

// choose fills in the trace and the calls, and returns the sessions that they come from.
func (f *exportFlags) choose(cmd *cobra.Command, store *recorder.Store, refs []string, e *scaffold.Export) (sessions []int64, err error) {
	if !isCallRef(refs[0]) {
		traces, err := f.redactedSessions(cmd, refs)
		if err != nil {
			return nil, err
		}
		e.Trace, err = trace.Merge(traces)
		if err != nil {
			return nil, err
		}
		e.Calls = slices.DeleteFunc(compare.Calls(e.Trace), func(c *trace.Call) bool { return f.server != "" && c.Server != f.server })
		for _, t := range traces {
			sessions = append(sessions, t.ID)
		}
		return sessions, nil
	}
	if len(refs) > 1 {
		return nil, fmt.Errorf("a scenario is made from sessions, or from one call, and %s is a call", refs[0])
	}
	stored, err := findCall(store, refs[0])
	if err != nil {
		return nil, err
	}
	traces, err := f.redactedSessions(cmd, []string{words.SessionID(stored.Session)})
	if err != nil {
		return nil, err
	}
	e.Trace = traces[0]
	e.Calls, err = callsUpTo(e.Trace, stored)
	if err != nil {
		return nil, err
	}
	e.Context, e.OneCall, e.History = len(e.Calls)-1, true, f.history
	return []int64{stored.Session}, nil
}

// scenarioPath completes -o, which may be a folder or missing, to a scenario's file.
func scenarioPath(output string, last *trace.Call) string {
	if ext := strings.ToLower(filepath.Ext(output)); ext == ".yaml" || ext == ".yml" {
		return output
	}
	name := "session"
	if last.Method != "resources/read" {
		name = cmp.Or(scaffold.PlainName(last.Target), name)
	}
	return filepath.Join(output, name+".scenario.yaml")
}
