package main

import (
	"errors"
	"iter"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/recorder"
)

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace",
		Short: "Work with stored sessions",
		Long: `Work with stored sessions.

A session is an id such as s12, or last. A call is an id such as c345, or last-failed.`,
		Example: `  mcpbench trace calls --failed
  mcpbench trace show last-failed`,
		// Without these, cobra answers a mistyped subcommand with help and status 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		traceListCommand(),
		traceCallsCommand(),
		traceShowCommand(),
		traceExportCommand(),
		traceDiffCommand(),
		traceOTLPCommand(),
		tracePruneCommand(),
		traceScrubCommand(),
	)
	return cmd
}

// onStore is withStore for a command that starts no process. Ctrl-C ends it at
// once, however long its query: the store is sound at every moment.
func onStore(run func(*cobra.Command, *recorder.Store, []string) error) func(*cobra.Command, []string) error {
	return withStore(func(cmd *cobra.Command, store *recorder.Store, args []string) error {
		signal.Reset(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		return run(cmd, store, args)
	})
}

// listFlags are the flags of a command that shows the newest of many rows.
type listFlags struct {
	json, all bool
	limit     uint
}

func (f *listFlags) add(cmd *cobra.Command, rows string, limit uint) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON, with all the "+rows+" unless --limit is given")
	cmd.Flags().BoolVarP(&f.all, "all", "a", false, "show all the "+rows)
	cmd.Flags().UintVarP(&f.limit, "limit", "n", limit, "show the newest `N` "+rows)
	cmd.MarkFlagsMutuallyExclusive("all", "limit")
}

// newest returns how many rows to show, or zero for all.
func (f *listFlags) newest(cmd *cobra.Command) int {
	if f.all || f.json && !cmd.Flags().Changed("limit") {
		return 0
	}
	return int(min(f.limit, 1<<30))
}

// fetched returns how many rows to read. For people it is one more than is
// shown, to learn whether there are older ones.
func (f *listFlags) fetched(cmd *cobra.Command) int {
	n := f.newest(cmd)
	if n > 0 && !f.json {
		n++
	}
	return n
}

// stored returns rows, or none if the project has recorded nothing yet. A file
// named with --db must exist, or a typing mistake would look like no failures.
func stored[T any](cmd *cobra.Command, store *recorder.Store, rows iter.Seq2[T, error]) (iter.Seq2[T, error], error) {
	if _, err := os.Stat(store.Path()); !errors.Is(err, os.ErrNotExist) {
		return rows, nil
	}
	if cmd.Flags().Changed("db") {
		return nil, diag.Errorf("%s does not exist", store.Path()).Hintf("check the path given to --db")
	}
	return func(func(T, error) bool) {}, nil
}
