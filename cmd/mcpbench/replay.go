package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/replay"
)

func replayCommand() *cobra.Command {
	var (
		listen, timing string
		opts           replay.Options
		faults         faultFlags
	)
	cmd := &cobra.Command{
		Use:   "replay FIXTURE",
		Short: "Run a server that answers from a recording",
		Long: `Run a server that answers from a recording, called a fixture, on stdio or over HTTP.

A request gets the recorded answer for its method and parameters, and repeats get
theirs in recorded order. A request that the fixture lacks is a miss: it gets an
error, is explained on stderr, and makes the exit status 1. Nothing goes live.`,
		Example: `  mcpbench replay docs.jsonl
  mcpbench replay docs.jsonl --listen :8080 --timing recorded
  mcpbench replay docs.jsonl --ignore arguments.at --fault '{tool: search, call: 2, do: crash}'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			opts.Timing, err = parseTiming(timing)
			if err != nil {
				return err
			}
			if _, err := canon.ParseIgnore(opts.Ignore); err != nil {
				return err
			}
			if err := faults.parse(listen); err != nil {
				return err
			}
			return serveFixture(cmd, args[0], listen, opts, &faults)
		},
	}
	listenFlag(cmd, &listen)
	ignoreFlag(cmd, &opts.Ignore, "leave the parameter at `PATH` out of the match")
	cmd.Flags().StringVar(&timing, "timing", "instant", "instant, recorded, or a `FACTOR` for the recorded delays, such as 0.5")
	cmd.Flags().BoolVar(&opts.Repeat, "repeat", false, "give a call that is past its recordings the last one again")
	faults.add(cmd)
	return cmd
}

// ignoreFlag adds --ignore, which takes ignore paths.
func ignoreFlag(cmd *cobra.Command, paths *[]string, usage string) {
	cmd.Flags().StringArrayVar(paths, "ignore", nil, usage+", such as arguments.at or '$..id'; may be repeated")
}

func parseTiming(text string) (float64, error) {
	switch text {
	case "instant":
		return 0, nil
	case "recorded":
		return 1, nil
	}
	factor, err := strconv.ParseFloat(strings.TrimSuffix(text, "x"), 64)
	if err != nil || factor < 0 || math.IsNaN(factor) || math.IsInf(factor, 0) {
		return 0, diag.Errorf("--timing %q is not a timing", text).Hintf("use instant, recorded, or a factor such as 0.5")
	}
	return factor, nil
}

func serveFixture(cmd *cobra.Command, path, listen string, opts replay.Options, faults *faultFlags) error {
	fixture, err := replay.Load(path)
	if err != nil {
		return err
	}
	warnIfIncomplete(path, fixture)
	opts.ManyClients = listen != ""
	opts.Missed = func(m replay.Miss) { printError(m.Pos.Errorf("%s", m.Message).Hintf("%s", m.Hint)) }
	opts.Guessed = func(r replay.Recording, reason string) {
		warn(r.Pos.Errorf("replay guessed that %v is this recording: %s", r, reason).
			Hintf("make the calls in the recorded order and with the recorded secrets, or record them again"))
	}
	c := clock.Real()
	server := fixture.Server(c, opts)
	exit, err := serveMCP(cmd, listen, faults.wrap(server.Dial, c))
	if err != nil {
		return err
	}
	warnOfUnused(server.Unused())
	if len(server.Misses()) > 0 {
		return exitStatus(exitFailed)
	}
	return exitAs(exit, nil)
}

func warnIfIncomplete(path string, fixture *replay.Fixture) {
	if why := fixture.Incomplete(); why != "" {
		warn(diag.Pos{File: path}.Errorf("the fixture is incomplete: %s", why).Hintf("its last calls may be missing; record the session again"))
	}
}

func warnOfUnused(unused []replay.Recording) {
	const mostListed = 20
	if len(unused) == 0 {
		return
	}
	var list strings.Builder
	for _, r := range unused[:min(len(unused), mostListed)] {
		fmt.Fprintf(&list, "\n  %v: %v", r.Pos, r)
	}
	if len(unused) > mostListed {
		fmt.Fprintf(&list, "\n  and %d more", len(unused)-mostListed)
	}
	warn(fmt.Errorf("unused recordings: %d%s", len(unused), &list))
}
