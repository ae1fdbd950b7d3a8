package main

import (
	"errors"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/recorder"
)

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

// storedRows returns rows, or none if the project has recorded nothing yet. A file
// named with --db must exist, or a typing mistake would look like no failures.
func storedRows[T any](cmd *cobra.Command, store *recorder.Store, rows iter.Seq2[T, error]) (iter.Seq2[T, error], error) {
	if _, err := os.Stat(store.Path()); !errors.Is(err, os.ErrNotExist) {
		return rows, nil
	}
	if cmd.Flags().Changed("db") {
		return nil, diag.Errorf("%s does not exist", store.Path()).Hintf("check the path given to --db")
	}
	return func(func(T, error) bool) {}, nil
}
