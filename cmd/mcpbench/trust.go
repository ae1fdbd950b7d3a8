package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/scenarios"
)

func trustCommand() *cobra.Command {
	var (
		flags     configFlags
		revoke    bool
		modelFile string
	)
	cmd := &cobra.Command{
		Use:   "trust [SERVER...]",
		Short: "Review the project's servers, and allow them to start",
		Long: `Show the project's servers, or those named, and allow them to start.

A project's files can name any command, so mcpbench starts none until you have
trusted it, and asks again if its definition changes. The record of that, a pin,
is kept in your own state folder and never in the project. Without --config or
--host, the files of every host count.`,
		Example: "  mcpbench trust\n  mcpbench trust docs\n  mcpbench trust --revoke",
		RunE: func(cmd *cobra.Command, names []string) error {
			servers, err := pinnable(flags.options(), modelFile, names)
			if err != nil {
				return err
			}
			if revoke {
				return unpin(cmd.OutOrStdout(), servers)
			}
			servers = slices.DeleteFunc(servers, func(s *config.Server) bool { return s.Trusted })
			if err := showDefinitions(cmd.OutOrStdout(), servers); err != nil {
				return err
			}
			return pin(cmd.OutOrStdout(), servers)
		},
	}
	flags.addSource(cmd)
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting the servers")
	cmd.Flags().StringVar(&modelFile, "model", "", "pin only the address and key of the model in `FILE`, a scenario or a configuration")
	return cmd
}

func pinnable(opts config.Options, modelFile string, names []string) ([]*config.Server, error) {
	if modelFile != "" {
		model, err := config.ModelIn(modelFile)
		if err != nil {
			return nil, err
		}
		return []*config.Server{model.AsServer()}, nil
	}
	servers, err := hosts.Pinnable(opts, names)
	if len(names) > 0 || opts.File+opts.Host != "" {
		return servers, err
	}
	files, _ := scenarios.Find() // a project need have none
	for _, file := range files {
		if model, _ := config.ModelIn(file); model != nil { // run reports a scenario's mistakes
			servers = append(servers, model.AsServer())
		}
	}
	if len(servers) > 0 && errors.Is(err, config.ErrNotFound) {
		return servers, nil
	}
	return servers, err
}

// showDefinitions redacts by the built-in rules alone: with its own rules, a
// project could hide its commands from the person who must judge them.
func showDefinitions(w io.Writer, servers []*config.Server) error {
	return view.Definitions(w, servers, redact.Builtin(os.Environ()...))
}

func pin(w io.Writer, servers []*config.Server) error {
	for _, s := range servers {
		if err := s.Pin(); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(w, "servers pinned: %d\n", len(servers))
	return err
}

func unpin(w io.Writer, servers []*config.Server) error {
	count := 0
	for _, s := range servers {
		had, err := s.Unpin()
		if err != nil {
			return err
		}
		if had {
			count++
		}
	}
	_, err := fmt.Fprintf(w, "pins revoked: %d\n", count)
	return err
}

// offerTrust asks the person at the terminal, if there is one, to pin the
// servers that wait for it. Those left unpinned fail to start, and say why.
func offerTrust(cmd *cobra.Command, cfg *config.Config) error {
	servers := cfg.Untrusted()
	if len(servers) == 0 || !interactive() {
		return nil
	}
	out := cmd.ErrOrStderr()
	if err := showDefinitions(out, servers); err != nil {
		return err
	}
	if !confirm(cmd, "Trust these servers, as shown, from now on?") {
		return cmd.Context().Err()
	}
	return pin(out, servers)
}
