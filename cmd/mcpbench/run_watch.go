package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/watch"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/project"
)

// runOnChange runs the scenarios, and again after each change, until an interrupt.
func (f *runFlags) runOnChange(cmd *cobra.Command, paths []string) error {
	if _, err := f.options(cmd); err != nil { // no change to a file would mend a flag
		return err
	}
	db, _ := cmd.Flags().GetString("db") // the root defines it
	outputs := []string{db}
	for _, file := range f.output.files {
		outputs = append(outputs, file.path)
	}
	watcher, err := watch.New(outputs...)
	if err != nil {
		return err
	}
	defer watcher.Close()
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	watcher.Restless = func(path string) {
		warn(fmt.Errorf("%s has changed during each of the last runs, and starts no other; if you edited it, save it again", project.Relative(cwd, path)))
	}
	if err := watcher.Add(append([]string{project.RootOr(cwd)}, paths...)...); err != nil {
		return err
	}
	f.opts.Loaded = func(inputs []string) {
		if err := watcher.Add(inputs...); err != nil {
			warn(err)
		}
	}
	for ctx := cmd.Context(); ctx.Err() == nil; {
		err := withStore(f.run)(cmd, paths)
		if ctx.Err() != nil {
			break
		}
		if _, told := errors.AsType[exitStatus](err); err != nil && !told {
			printError(err)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "\nWaiting for a change. Ctrl-C ends.")
		if cause, err := watcher.Wait(ctx); err == nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "\n%s changed.\n\n", escape.Controls(project.Relative(cwd, cause)))
		}
	}
	return nil
}
