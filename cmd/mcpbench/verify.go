package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/replay"
)

type verifyFlags struct {
	driftFlags
	target     targetFlags
	skipWrites bool
}

func verifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify FIXTURE [-- COMMAND...]",
		Short: "Compare a fixture with a live server",
		Long: `Compare a fixture with a live server: list its tools, prompts and resources, send
the recorded calls, and sort the differences into breaking changes, other results,
compatible changes and changed descriptions. Ids and times that the server
generates may differ, and a call that used one gets the new one.

It exits 1 on the first two kinds, and if a call could not be verified.`,
		Example: `  mcpbench verify fixtures/docs.jsonl -- node ./docs-server.js
  mcpbench verify fixtures/docs.jsonl --server docs --skip-writes --ignore '$..load' --junit verify.xml`,
		Args: oneThenCommand("fixture"),
		RunE: f.run,
	}
	f.add(cmd)
	f.target.add(cmd)
	cmd.Flags().BoolVar(&f.skipWrites, "skip-writes", false, "leave out the calls that are not read-only, and do not fail for that")
	cmd.MarkFlagsMutuallyExclusive("skip-writes", "allow-writes")
	return cmd
}

func (f *verifyFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(); err != nil {
		return err
	}
	fixture, err := replay.Load(args[0])
	if err != nil {
		return err
	}
	rules, err := f.rules(fixture.IgnorePaths()...)
	if err != nil {
		return err
	}
	recording := fixture.Trace()
	name, side := onlySide(compare.Sides(recording))
	if side == nil {
		return diag.Pos{File: args[0]}.Errorf("the fixture holds no list and no call to verify")
	}
	opts, err := f.target.options(cmd, args[1:], source{name: name})
	if err != nil {
		return err
	}
	if f.skipWrites {
		opts.MayWrite = func(string, string) bool { return false }
	}
	live, err := resend.Open(cmd.Context(), recording, name, opts)
	if err != nil {
		return err
	}
	report := live.Verify(cmd.Context(), name, side, rules)
	live.Close()
	report.Finish(f.strict, func(g compare.Gap) bool { return g.Write && f.skipWrites })
	return f.print(cmd, report, args[0])
}
