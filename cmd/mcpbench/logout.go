package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/target"
)

func logoutCommand() *cobra.Command {
	var f remoteFlags
	cmd := &cobra.Command{
		Use:     "logout [SERVER | --url URL]",
		Short:   "Forget the login for a remote server",
		Example: "  mcpbench logout tracker\n  mcpbench logout --url https://tracker.example/mcp",
		RunE: func(cmd *cobra.Command, args []string) error {
			_, server, err := f.configured(args)
			if err != nil {
				return err
			}
			if server != nil {
				f.url = server.Expanded(server.URL) // nothing is sent, so this needs no trust
			}
			had, err := target.Logout(cmd.Context(), target.Live{Launch: config.Launch{URL: f.url}})
			if err != nil {
				return err
			}
			return printReport(cmd, logoutReport{had}, true, f.json, drawLogout)
		},
	}
	f.add(cmd)
	return cmd
}

type logoutReport struct {
	Forgotten bool `json:"forgotten"`
}

func drawLogout(w io.Writer, r logoutReport) error {
	text := "logged out"
	if !r.Forgotten {
		text = "there was no login for that server"
	}
	_, err := fmt.Fprintln(w, text)
	return err
}
