package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports"
)

type budgetFlags struct {
	source budgetSource

	encoding, syntax, html string
	baseline, saveBaseline string
	apis                   []string
	window, top, max       int
	growth                 budget.Growth
	json, suggest, strict  bool
}

func budgetCommand() *cobra.Command {
	var f budgetFlags
	cmd := &cobra.Command{
		Use:   "budget [URL | FIXTURE | FAKE | SESSION]... [-- COMMAND...]",
		Short: "Count the tokens that tools cost, and compare profiles",
		Long: `Count what a model receives for each profile, server and tool, and say what a
host or a model API would refuse.

With no argument it lists the servers of the project's configuration, once for
all its profiles. It calls no tool. A session is an id, "last" or "all".

The exit status is 1 if a limit is passed or a server's tools could not all be
listed: nothing missing counts as a saving.`,
		Example: `  mcpbench budget
  mcpbench budget --profile review --profile full --host claude --host codex
  mcpbench budget -- npx @playwright/mcp
  mcpbench budget --session all --suggest
  mcpbench budget --save-baseline budget.json
  mcpbench budget --baseline budget.json --growth 5% --max 8000`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.source.add(cmd)
	flags.BoolVar(&f.suggest, "suggest", false, "print the smallest profile that covers the sessions (default: all stored ones)")
	flags.StringVar(&f.syntax, "syntax", "", "write the suggestion for the host `NAME`: "+strings.Join(hosts.WithSyntax(), ", "))
	flags.IntVar(&f.max, "max", 0, "fail if a profile costs more than `N` tokens")
	flags.StringVar(&f.baseline, "baseline", "", "fail if a profile has outgrown the baseline in `FILE`")
	flags.Var(&f.growth, "growth", "allow this much growth over the baseline")
	flags.StringVar(&f.saveBaseline, "save-baseline", "", "write the costs to `FILE`, as the new baseline")
	flags.BoolVar(&f.strict, "strict", false, "fail on anything that a host or model API would refuse or alter")
	flags.StringSliceVar(&f.apis, "api", nil, "check schemas for the model `API`: anthropic, openai, openai-strict (default: the host's)")
	flags.StringVar(&f.encoding, "encoding", "o200k", "count in the vocabulary `NAME`: o200k, cl100k")
	flags.IntVar(&f.window, "window", 200_000, "show shares of a context window of `N` tokens")
	flags.IntVar(&f.top, "top", 20, "show `N` rows of each list, or all if 0")
	flags.BoolVar(&f.json, "json", false, "print the whole report as JSON")
	flags.StringVar(&f.html, "html", "", "write a self-contained web page to `FILE` (- for stdout)")
	return cmd
}

func (f *budgetFlags) run(cmd *cobra.Command, args []string) error {
	opts, err := f.options(cmd)
	if err != nil {
		return err
	}
	go opts.Counter.Load() // while the servers start
	setups, err := f.source.load(cmd, args, f.suggest, &opts)
	if err != nil {
		return err
	}
	r := budget.New(setups, opts)
	if r.Use != nil {
		if err := findCallIDs(cmd, r.Use); err != nil {
			return err
		}
	}
	if f.suggest {
		if err := r.Suggest(opts.Counter, f.syntax); err != nil {
			return errors.Join(view.BudgetVerdict(cmd.ErrOrStderr(), r, f.top), err)
		}
	}
	// Files come first, so that they are written even if stdout is closed.
	var unsaved error
	if f.saveBaseline != "" {
		unsaved = budget.SaveBaseline(f.saveBaseline, r, len(f.source.profiles) == 0)
	}
	err = f.write(cmd, r)
	switch {
	case errors.Is(unsaved, budget.ErrUnsound) && err == nil:
		printError(unsaved)
		return exitStatus(exitFailed)
	case unsaved != nil || err != nil:
		return errors.Join(unsaved, err)
	case f.saveBaseline != "":
		fmt.Fprintln(cmd.ErrOrStderr(), "mcpbench: saved the baseline to", f.saveBaseline)
	}
	if !r.Passed {
		return exitStatus(exitFailed)
	}
	return nil
}

// options finds every mistake in the flags before a server starts.
func (f *budgetFlags) options(cmd *cobra.Command) (opts budget.Options, err error) {
	choose := func(flag, value string, choices []string) {
		if !slices.Contains(choices, value) {
			err = errors.Join(err, diag.Errorf("--%s does not take %q", flag, value).Suggest(value, choices))
		}
	}
	encoding := strings.TrimSuffix(f.encoding, "_base")
	choose("encoding", encoding, []string{"o200k", "cl100k"})
	opts.Counter, opts.Window = tokens.O200k, f.window
	if encoding == "cl100k" {
		opts.Counter = tokens.CL100k
	}
	for _, api := range f.apis {
		choose("api", api, budget.APIs())
		opts.APIs = append(opts.APIs, budget.API(api))
	}
	if f.syntax != "" {
		choose("syntax", f.syntax, hosts.WithSyntax())
	}
	given := cmd.Flags().Changed
	switch {
	case err != nil:
	case f.window < 1 || f.top < 0 || f.max < 0:
		err = errors.New("--window must be above zero, and --top and --max cannot be below it")
	case given("growth") && !given("baseline"):
		err = errors.New("--growth needs --baseline")
	case given("syntax") && !f.suggest:
		err = errors.New("--syntax needs --suggest")
	case f.html == toStdout && (f.json || f.suggest):
		err = errors.New("--html - leaves no room on stdout for --json or --suggest")
	case f.html != "":
		err = checkReportPath("html", f.html)
	}
	if err != nil || !given("max") && !given("baseline") && !f.strict {
		return opts, err
	}
	opts.Gate = &budget.Gate{Growth: f.growth, Strict: f.strict, Whole: len(f.source.profiles) == 0}
	if given("max") {
		opts.Gate.Max = &f.max
	}
	if given("baseline") {
		opts.Gate.Baseline, err = budget.LoadBaseline(f.baseline, opts.Counter.Name())
	}
	return opts, err
}

func (f *budgetFlags) write(cmd *cobra.Command, r *budget.Report) error {
	if f.html != "" {
		err := writeReport(cmd, f.html, func(w io.Writer) error { return view.BudgetHTML(w, r) })
		if err != nil || f.html == toStdout {
			return err
		}
	}
	switch {
	case f.json:
		return reports.JSON(cmd.OutOrStdout(), r)
	case f.suggest:
		return view.BudgetSuggestion(cmd.OutOrStdout(), cmd.ErrOrStderr(), r)
	}
	return view.Budget(cmd.OutOrStdout(), r, f.top)
}

// findCallIDs gives the results that a report lists the ids that trace show takes.
func findCallIDs(cmd *cobra.Command, use *budget.Use) error {
	wanted := map[int64]map[int][]*budget.Result{} // by session and reply
	for _, list := range [][]budget.Result{use.Largest, use.OverCap} {
		for i, r := range list {
			if r.Session > 0 && r.Call == 0 {
				if wanted[r.Session] == nil {
					wanted[r.Session] = map[int][]*budget.Result{}
				}
				wanted[r.Session][r.ReplyEvent] = append(wanted[r.Session][r.ReplyEvent], &list[i])
			}
		}
	}
	store, err := openStore(cmd)
	if err != nil {
		return err
	}
	defer store.Close()
	for session, results := range wanted {
		for call, err := range store.Calls(recorder.Filter{Session: session, Brief: true}) {
			if err != nil {
				return err
			}
			for _, r := range results[call.ReplyEvent] {
				r.Call = call.ID
			}
		}
	}
	return nil
}
