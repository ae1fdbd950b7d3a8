package main

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/wrapper"
	"github.com/mcpbench/mcpbench/recorder"
)

type wrapFlags struct {
	opts         config.WrapOptions
	capture      recorder.Capture
	dryRun, json bool
}

func wrapCommand() *cobra.Command {
	var f wrapFlags
	cmd := &cobra.Command{
		Use:   "wrap [SERVER...]",
		Short: "Record your agent's calls to the project's servers",
		Long: `Put mcpbench record in front of the project's servers, or of those named, in
the file of each host that the project has. Restart your agent, and its calls
are stored in this project. Only the entries change, and mcpbench unwrap
gives back the files as they were.`,
		Example: `  mcpbench wrap
  mcpbench wrap docs --host claude --dry-run
  mcpbench wrap --host claude-desktop`,
		RunE: withStore(f.wrap),
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&f.opts.User, "user", false, "also wrap the servers in your own files of the --host, which all your projects share")
	captureFlag(cmd, &f.capture)
	return cmd
}

func unwrapCommand() *cobra.Command {
	var f wrapFlags
	cmd := &cobra.Command{
		Use:   "unwrap [SERVER...]",
		Short: "Stop recording, and give back the files that wrap changed",
		Long: `Take out the recorders that wrap put in, and keep every other edit. With
--host, that host's files outside the project are unwrapped too.`,
		Example: "  mcpbench unwrap\n  mcpbench unwrap --host claude-desktop",
		RunE: func(cmd *cobra.Command, servers []string) error {
			f.opts.Servers = servers
			w, err := hosts.All.Unwrap(f.opts)
			if err != nil {
				return err
			}
			return f.save(cmd, w, "")
		},
	}
	f.add(cmd)
	return cmd
}

func (f *wrapFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.opts.Host, "host", "", "change only the files of the host `NAME`")
	flags.StringVar(&f.opts.File, "config", "", "change this host's `FILE`, in place of the project's own")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the changes, and write nothing")
	flags.BoolVar(&f.json, "json", false, "print JSON")
}

func (f *wrapFlags) wrap(cmd *cobra.Command, store *recorder.Store, servers []string) error {
	// A host starts the recorder in a folder and an environment of its own choosing.
	flags := map[string]string{"project": project.RootOr("")}
	for flag, variable := range wrapper.HomeVariables {
		flags[flag] = os.Getenv(variable)
	}
	if cmd.Flags().Changed("db") {
		flags["db"] = store.Path()
	}
	if level := cmd.Flag("capture"); level.Changed {
		flags["capture"] = level.Value.String()
	}
	maps.DeleteFunc(flags, func(_, value string) bool { return value == "" })
	r, err := config.NewRecorder(flags)
	if err != nil {
		return err
	}
	f.opts.Servers = servers
	w, err := hosts.All.Wrap(f.opts, r)
	if err != nil {
		return err
	}
	if err := nothingWrapped(w, servers); err != nil {
		return err
	}
	return f.save(cmd, w, project.Shown(store.Path()))
}

// nothingWrapped fails if no server will be recorded, or a named one will not.
func nothingWrapped(w *config.Wrapping, named []string) error {
	var errs []error
	recorded := map[string]bool{}
	for _, s := range w.Servers {
		recorded[s.Name] = recorded[s.Name] || s.Reason == ""
	}
	none := !slices.Contains(slices.Collect(maps.Values(recorded)), true)
	for _, s := range w.Servers {
		if !recorded[s.Name] && (none || slices.Contains(named, s.Name)) {
			errs = append(errs, diag.Pos{File: s.File}.Errorf("%s cannot be wrapped: %s", s.Name, s.Reason))
		}
	}
	if len(w.Servers) == 0 {
		return diag.Errorf("the hosts' files in this project declare no server").Hintf("for your own, add --host NAME --user")
	}
	return errors.Join(errs...)
}

// save writes the files, unless this is a dry run, and reports. The store is empty for unwrap.
func (f *wrapFlags) save(cmd *cobra.Command, w *config.Wrapping, store string) error {
	redactor, err := newRedactor(nil, w.Known)
	if err != nil {
		return err
	}
	report := view.WrapReport{DryRun: f.dryRun, Store: store, Servers: append([]config.WrappedServer{}, w.Servers...), Files: []view.WrappedFile{}}
	report.Undo = []string{"mcpbench", "unwrap"}
	if f.opts.Host != "" {
		report.Undo = append(report.Undo, "--host", f.opts.Host)
	}
	if f.opts.File != "" {
		report.Undo = append(report.Undo, "--config", f.opts.File)
	}
	for _, e := range w.Editors {
		if !e.Changed() {
			continue
		}
		file := view.WrappedFile{Path: filepath.ToSlash(e.Path)}
		if f.dryRun {
			file.Diff = redactor.Text(e.Diff())
		} else if err := e.Save(); err != nil {
			return err
		}
		report.Files = append(report.Files, file)
	}
	return printReport(cmd, report, true, f.json, view.Wrap)
}
