package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/scenarios"
)

type runFlags struct {
	config   configFlags
	output   reportFlags
	writes   writeGuard
	capture  recorder.Capture
	opts     scenarios.Options
	sessions []string
	cell     string
	watch    bool
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Run the tests, which are called scenarios, and print a scorecard",
		Long: `Run and score the scenario files named, and every *.scenario.yaml under the
folders named. The default is the working folder.

When every server is a replay or a fake, time is simulated: nothing waits, and
the result is the same on every run.`,
		Example: `  mcpbench run scenarios
  mcpbench run --junit report.xml --shard 1/4
  mcpbench run --watch --reuse-servers --coverage
  mcpbench run --sweep checkout.scenario.yaml
  mcpbench run --drive claude my-setup.scenario.yaml
  mcpbench run --live read-notes.scenario.yaml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			defer context.AfterFunc(cmd.Context(), heedNextInterrupt)()
			if f.watch {
				return f.runOnChange(cmd, paths)
			}
			return withStore(f.run)(cmd, paths)
		},
	}
	f.config.add(cmd)
	f.output.add(cmd)
	f.writes.add(cmd)
	captureFlag(cmd, &f.capture)
	flags := cmd.Flags()
	flags.StringVar(&f.opts.Filter, "filter", "", "run only the scenarios whose name or file matches the `REGEXP`")
	flags.StringVar(&f.opts.Shard, "shard", "", "run only the part `i/n` of the files, such as 1/4")
	flags.IntVarP(&f.opts.Jobs, "jobs", "j", 0, "run `N` scenarios at once (default: simulated ones on every core, live ones alone)")
	flags.BoolVar(&f.opts.ReuseServers, "reuse-servers", false, "share one process among the scenarios that have the same server entry")
	flags.BoolVar(&f.watch, "watch", false, "run again whenever a scenario, a configuration, a fixture or the server's code changes")
	flags.IntVar(&f.opts.Repeat, "repeat", 0, "run the steps `N` times, for latency samples, or give a task N trials")
	flags.IntVar(&f.opts.Warmup, "warmup", 0, "run the steps `N` times first, unmeasured")
	flags.IntVar(&f.opts.Concurrency, "concurrency", 0, "run `N` repeats at once")
	flags.BoolVar(&f.opts.Live, "live", false, "use the real servers in place of replays, fakes and the lock's stand-ins")
	flags.BoolVar(&f.opts.Update, "update", false, "record fixtures and snapshots afresh from the real servers, and stale turns from the model, then run")
	flags.BoolVar(&f.opts.Sweep, "sweep", false, "also try every fault on a stand-in for every server")
	flags.StringVar(&f.cell, "cell", "", "print the scenario that reproduces the sweep's cell `SERVER:FAULT`")
	flags.StringSliceVar(&f.sessions, "trace", nil, "score each scenario's expect against the stored `SESSION`, and run nothing")
	for _, other := range []string{"live", "update", "sweep", "cell"} {
		cmd.MarkFlagsMutuallyExclusive("trace", other)
	}
	cmd.MarkFlagsMutuallyExclusive("update", "shard") // shards could share a fixture
	cmd.MarkFlagsMutuallyExclusive("update", "cell")
	driveFlag(cmd, &f.opts.Drive)
	return cmd
}

// heedNextInterrupt lets a second Ctrl-C end a run whose teardown hangs. One that
// comes at once is the first again, passed on by a wrapper such as npm.
func heedNextInterrupt() {
	time.Sleep(time.Second)
	signal.Reset(os.Interrupt)
}

func (f *runFlags) run(cmd *cobra.Command, store *recorder.Store, paths []string) error {
	opts, err := f.options(cmd)
	if err != nil {
		return err
	}
	telemetry, stop := startTelemetry()
	defer stop()
	sessions, err := newRunStore(store, f.config.file, f.capture, telemetry)
	if err != nil {
		return err
	}
	defer sessions.close()
	opts.OpenSink = sessions.open
	var progress *term.Progress
	opts.Started = func(total int) { progress = term.StartProgress(cmd.ErrOrStderr(), total, "scenarios") }
	opts.Finished = func(_ string, passed bool) { progress.Add(passed) }
	opts.Asking = func(where string) { progress.Describe(where) }
	opts.Confirm = func(question string) bool {
		resume := progress.Pause()
		defer resume()
		return confirm(cmd, question)
	}
	// Errors are unwrapped because printError redacts them by the project's own rules.
	opts.Warn = func(err error) { warn(errors.Unwrap(err)) }
	if f.cell != "" {
		text, err := scenarios.Reproduce(cmd.Context(), opts, f.cell, paths...)
		if err != nil {
			return errors.Unwrap(err)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), text)
		return err
	}
	run, err := scenarios.Run(cmd.Context(), opts, paths...)
	if progress != nil {
		progress.Close()
	}
	if err != nil {
		return errors.Unwrap(err)
	}
	if f.capture == recorder.Summary {
		run.DropPayloads()
		f.output.baseline.DropPayloads()
	}
	return f.output.write(cmd, run)
}

func (f *runFlags) options(cmd *cobra.Command) (opts scenarios.Options, err error) {
	opts = f.opts
	if opts.Jobs < 0 {
		return opts, errors.New("--jobs cannot be negative")
	}
	if err := f.output.check(); err != nil {
		return opts, err
	}
	if err := applyDrive(cmd, &opts); err != nil {
		return opts, err
	}
	layer := f.config.run
	opts.Config, opts.Host, opts.Profile, opts.Agent = f.config.file, f.config.host, f.config.profile, f.config.agent
	opts.Enable, opts.Disable, opts.Allow, opts.Deny, opts.Approve = layer.Enable, layer.Disable, layer.Allow, layer.Deny, layer.Approve
	opts.Baseline, opts.Brief, opts.AllowWrites = f.output.baseline, !f.output.detailed(), f.writes.allowed
	opts.Trust = func(cfg *scenarios.Config) error { return offerTrust(cmd, cfg) }
	if f.sessions == nil {
		return opts, nil
	}
	opts.Traces, err = loadSessions(cmd, f.sessions)
	if err == nil && len(opts.Traces) == 0 { // the scenarios would run, which was not asked for
		err = errors.New("--trace names no session")
	}
	return opts, err
}
