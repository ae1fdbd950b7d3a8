package main

import (
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports"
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
	drive    string
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Run and score scenarios",
		Long: `Run and score the scenario files named, and every *.scenario.yaml under the
folders named. The default is the working folder.

When every server is a replay or a fake, time is simulated: nothing waits, and
the result is the same on every run.`,
		Example: `  mcpbench run scenarios
  mcpbench run --junit report.xml --shard 1/4
  mcpbench run --sweep checkout.scenario.yaml
  mcpbench run --drive claude my-setup.scenario.yaml
  mcpbench run --live read-notes.scenario.yaml`,
		RunE: withStore(f.run),
	}
	f.config.add(cmd)
	f.output.add(cmd)
	f.writes.add(cmd)
	captureFlag(cmd, &f.capture)
	flags := cmd.Flags()
	flags.StringVar(&f.opts.Filter, "filter", "", "run only the scenarios whose name or file matches the `REGEXP`")
	flags.StringVar(&f.opts.Shard, "shard", "", "run only share `i/n` of the files")
	flags.IntVarP(&f.opts.Jobs, "jobs", "j", 0, "run `N` scenarios at once (default: simulated ones on every core, live ones alone)")
	flags.IntVar(&f.opts.Repeat.Times, "repeat", 0, "run the steps `N` times, for latency samples")
	flags.IntVar(&f.opts.Repeat.Warmup, "warmup", 0, "run the steps `N` times first, unmeasured")
	flags.IntVar(&f.opts.Repeat.Concurrency, "concurrency", 0, "run `N` repeats at once")
	flags.BoolVar(&f.opts.Live, "live", false, "run against the configured servers in place of the stand-ins")
	flags.BoolVar(&f.opts.Update, "update", false, "record the fixtures afresh from the configured servers, then run")
	flags.BoolVar(&f.opts.Sweep, "sweep", false, "also try every fault on every server, on stand-ins")
	flags.StringVar(&f.cell, "cell", "", "print the scenario that reproduces the sweep's cell `SERVER:FAULT`")
	flags.StringSliceVar(&f.sessions, "trace", nil, "score each scenario's expect against the stored `SESSION`, and run nothing")
	for _, other := range []string{"live", "update", "sweep", "cell"} {
		cmd.MarkFlagsMutuallyExclusive("trace", other)
	}
	cmd.MarkFlagsMutuallyExclusive("update", "shard") // shards could share a fixture
	cmd.MarkFlagsMutuallyExclusive("update", "cell")
	driveFlag(cmd, &f.drive)
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, store *recorder.Store, paths []string) error {
	opts, err := f.options(cmd, store)
	if err != nil {
		return err
	}
	telemetry, stop := startTelemetry()
	defer stop()
	save := opts.Store
	opts.Store = func(t *trace.Trace, r *redact.Redactor) { save(t, r); telemetry.Export(t, r) }
	var progress *reports.Progress
	opts.Finished = func(r *result.Scenario) { progress.Add(r.Passed) }
	ask := opts.MayWrite
	opts.MayWrite = func(tool, arguments string) bool { defer progress.Pause()(); return ask(tool, arguments) }
	suite, err := scenarios.Load(paths, opts)
	if err != nil {
		return err
	}
	if suite.Warning != nil {
		warn(suite.Warning)
	}
	if f.cell != "" {
		text, err := suite.Reproduce(cmd.Context(), f.cell)
		if err == nil {
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
		}
		return err
	}
	progress = reports.StartProgress(cmd.ErrOrStderr(), suite.Len(), "scenarios")
	run, err := suite.Run(cmd.Context())
	progress.Close()
	if err != nil {
		return err
	}
	return f.output.write(cmd, run)
}

func (f *runFlags) options(cmd *cobra.Command, store *recorder.Store) (opts scenarios.Options, err error) {
	opts = f.opts
	if opts.Jobs < 0 {
		return opts, errors.New("--jobs cannot be negative")
	}
	if err := f.output.check(); err != nil {
		return opts, err
	}
	opts.Config, opts.Host, opts.Profile, opts.Agent = f.config.file, f.config.host, f.config.profile, f.config.agent
	opts.Flags, opts.Baseline, opts.Detail = f.config.run, f.output.baseline, f.output.detailed()
	if err := applyDrive(cmd, f.drive, &opts); err != nil {
		return opts, err
	}
	opts.MayWrite = f.writes.confirmer(cmd)
	opts.Trust = func(cfg *config.Config) error { return offerTrust(cmd, cfg) }

	var failed sync.Once
	opts.Store = func(t *trace.Trace, r *redact.Redactor) {
		if err := store.Save(t, recorder.Options{Redactor: r, Capture: f.capture}); err != nil {
			failed.Do(func() { warn(fmt.Errorf("%w\n  the scores are not affected", err)) })
		}
	}
	if f.sessions != nil {
		traces, err := loadSessions(cmd, f.sessions)
		if err != nil {
			return opts, err
		}
		opts.Trace, err = trace.Merge(traces)
		return opts, err
	}
	return opts, nil
}
