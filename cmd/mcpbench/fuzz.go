package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/fuzz"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/internal/trace"
)

type fuzzFlags struct {
	target targetFlags
	seed   uint64
	cases  int
	output string
	json   bool
}

const hangAfter, mostFuzzCases = 10 * time.Second, 100_000

func fuzzCommand() *cobra.Command {
	var f fuzzFlags
	cmd := &cobra.Command{
		Use:   "fuzz [TOOL...] [-- COMMAND...]",
		Short: "Send a live server inputs that are made from its schemas",
		Long: `Call a live server's tools with valid, boundary and invalid inputs. A fault is a
crash, a hang, a reply that breaks the protocol or the tool's output schema, or
an internal error on valid input. Each is reduced to the least that shows it,
and written as a scenario that fails until it is mended.

It calls only read-only tools, unless you pass --allow-writes. It exits 1 on a
fault, and if no call ended ok.`,
		Example: `  mcpbench fuzz -- python server.py
  mcpbench fuzz --server tracker --allow-writes --seed 2 --cases 1000`,
		RunE: f.run,
	}
	f.target.add(cmd)
	flags := cmd.Flags()
	flags.Lookup("timeout").Usage = "count a call as a hang after this `DURATION` (default 10s)"
	flags.Lookup("allow-writes").Usage = "also call the tools that are not read-only, hundreds of times each"
	flags.Uint64Var(&f.seed, "seed", 1, "the same `NUMBER` gives the same inputs")
	flags.IntVar(&f.cases, "cases", 100, "make up to this `NUMBER` of inputs for each tool")
	flags.StringVarP(&f.output, "output", "o", "", "write the scenarios into `DIR` (default: scenarios/fuzz at the project root)")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f *fuzzFlags) run(cmd *cobra.Command, args []string) error {
	if f.cases < 1 || f.cases > mostFuzzCases {
		return errors.New("--cases goes from 1 to 100,000")
	}
	tools, command := splitAtDash(cmd, args)
	server, err := f.target.options(cmd, command, source{})
	if err != nil {
		return err
	}
	timeout := cmp.Or(server.Timeout, hangAfter)
	server.Timeout = max(timeout, time.Minute) // for the start
	record, finish := recordConnections(cmd, server, true)
	defer finish()
	report, err := fuzz.Run(cmd.Context(), fuzz.Options{
		Server: server, Tools: tools, AllowWrites: f.target.writes.allowed, Seed: f.seed, Cases: f.cases, Timeout: timeout, Record: record,
		Hidden: hiddenBy(f.target.loaded, server.Backend.Conn.Server),
	})
	if err != nil {
		return err
	}
	scenarios := scaffold.Faults{
		Dir: cmp.Or(f.output, project.Shown(filepath.Join(project.RootOr(""), project.SuiteName, "fuzz"))), Server: report.Server,
		Config: f.target.loaded, Named: f.target.config.options(), Entry: f.target.entry(command, server.Redactor), Timeout: timeout,
	}
	for _, fault := range report.Faults {
		if cmd.Context().Err() != nil {
			break // an interrupt is no fault of the server's
		}
		file, failure := scenarios.Write(fault)
		err = cmp.Or(err, failure)
		fault.Scenario = file.Path
		fault.Command = f.reproduction(fault, command, server.Redactor)
	}
	warnOfSecrets(scenarios.Entry)
	return cmp.Or(err, printReport(cmd, report, report.Passed, f.json, view.Fuzz))
}

// hiddenBy picks the tools of a server that its configuration, if it has one, denies or leaves out.
func hiddenBy(cfg *config.Config, server string) func(trace.Tool) bool {
	if cfg == nil {
		return nil
	}
	rules, _ := cfg.Policy("", "") // the default profile and agent always exist
	return func(tool trace.Tool) bool { return rules.Decide(server, tool).Action == policy.Deny }
}

// reproduction returns a command that shows a fault: the call itself where that is enough, and otherwise its scenario.
func (f *fuzzFlags) reproduction(fault *fuzz.Fault, command []string, redactor *redact.Redactor) string {
	const longest = 200
	server := f.target.words(command)
	if len(fault.Steps) != 1 || fault.Kind == fuzz.Protocol || len(fault.Steps[0].Arguments) > longest || !slices.Equal(server, redactor.Argv(server)) {
		return escape.Command("mcpbench", "run", fault.Scenario)
	}
	step := fault.Steps[0]
	words := []string{"mcpbench", "call", step.Tool}
	if string(step.Arguments) != "{}" {
		words = append(words, "--args", string(step.Arguments))
	}
	if !step.Valid {
		words = append(words, "--unchecked")
	}
	if fault.Kind == fuzz.Hang {
		words = append(words, "--timeout", cmp.Or(f.target.timeout, hangAfter).String())
	}
	if step.Writes {
		words = append(words, "--allow-writes")
	}
	return escape.Command(append(words, server...)...)
}
