package main

import (
	"maps"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

type diffFlags struct{ driftFlags }

func traceDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two sessions or fixtures",
		Long: `Compare two sessions or fixtures, as verify compares a fixture with a live
server. Each is a session's id, last, or a fixture's file.

It exits 1 on a breaking change or another result, and if something was on one
side only and so could not be compared.`,
		Example: `  mcpbench trace diff s3 last
  mcpbench trace diff fixtures/docs.jsonl last --ignore '$..load'`,
		Args: cobra.ExactArgs(2),
		RunE: f.run,
	}
	f.add(cmd)
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(); err != nil {
		return err
	}
	var sides [2]map[string]*compare.Side
	for i, ref := range args {
		t, err := f.load(cmd, ref)
		if err != nil {
			return err
		}
		if t.Summary {
			return diag.Errorf("%s was stored without its payloads", ref).Hintf("record it with --capture full")
		}
		sides[i] = compare.Sides(t)
	}
	rules, err := f.rules()
	if err != nil {
		return err
	}
	before, after := sides[0], sides[1]
	// Two lone servers are the same one, whatever each is called.
	if name, lone := onlySide(before); lone != nil && len(after) == 1 {
		_, after[name] = onlySide(after)
		maps.DeleteFunc(after, func(other string, _ *compare.Side) bool { return other != name })
	}
	report := &compare.Report{Unmask: rules.Unmask}
	for _, name := range ordered.Keys(before, after) {
		if before[name] == nil || after[name] == nil {
			report.Gaps = append(report.Gaps, compare.Gap{Subject: name, Reason: "only one side has this server"})
		} else {
			report.Add(name, before[name], after[name], rules.Mask)
		}
	}
	report.Finish(f.strict, func(compare.Gap) bool { return false })
	return f.print(cmd, report, args[0])
}

// load reads a fixture, whose ignore paths then apply, or a stored session.
func (f *diffFlags) load(cmd *cobra.Command, ref string) (*trace.Trace, error) {
	if info, err := os.Stat(ref); (err != nil || info.IsDir()) && !strings.ContainsAny(ref, `./\`) {
		traces, err := loadSessions(cmd, []string{ref})
		if err != nil {
			return nil, err
		}
		return trace.Merge(traces)
	}
	fixture, err := replay.Load(ref)
	if err != nil {
		return nil, err
	}
	f.ignore = append(f.ignore, fixture.IgnorePaths()...)
	return fixture.Trace(), nil
}
