package main

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/recorder"
)

// openStore returns the store that --db names, or the default one. It touches
// no file, so it is instant.
func openStore(cmd *cobra.Command) (*recorder.Store, error) {
	path, err := cmd.Flags().GetString("db")
	if err != nil {
		return nil, err
	}
	if path == "" {
		dir, err := filepath.Abs(projectFlag(cmd))
		if err == nil {
			path, err = project.DefaultStore(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("find the trace database: %w\n  hint: name one with --db", err)
		}
	}
	return recorder.Open(path)
}

// projectFlag returns the folder of --project, which is empty for the working folder.
func projectFlag(cmd *cobra.Command) string {
	dir, _ := cmd.Flags().GetString("project") // not every command has the flag
	return dir
}

// withStore makes a command's RunE from a function that needs the store.
func withStore(run func(*cobra.Command, *recorder.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, err := openStore(cmd)
		if err != nil {
			return err
		}
		defer store.Close()
		return run(cmd, store, args)
	}
}

// withStoreOnly is withStore for a command that starts no process. Ctrl-C ends it at
// once, however long its query: the store is sound at every moment.
func withStoreOnly(run func(*cobra.Command, *recorder.Store, []string) error) func(*cobra.Command, []string) error {
	return withStore(func(cmd *cobra.Command, store *recorder.Store, args []string) error {
		signal.Reset(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		return run(cmd, store, args)
	})
}
