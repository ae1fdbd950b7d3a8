package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/gateway"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

type serveFlags struct {
	config       configFlags
	listen       string
	capture      recorder.Capture
	failuresOnly bool
	deferred     bool
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Give an agent only the allowed tools, through one MCP server",
		Long: `Give an agent only the allowed tools, through one MCP server.

It starts the servers that the profile needs, and offers the tools that the
policy allows as <server>__<tool>, with their prompts and resources. If a call
needs approval, it asks the host's user, and refuses if the host cannot ask.
Every call is stored, as an audit log. In a project with a lock, a tool that is
new or has changed is withheld.`,
		Example: `  mcpbench serve --profile review
  mcpbench serve --config .mcp.json --listen :8080 --defer`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd) },
	}
	f.config.add(cmd)
	listenFlag(cmd, &f.listen)
	cmd.Flags().BoolVar(&f.deferred, "defer", false, "offer only a tool search and a call tool, to save the model's context")
	auditCaptureFlag(cmd, &f.capture, &f.failuresOnly)
	return cmd
}

func (f *serveFlags) serve(cmd *cobra.Command) error {
	f.config.fronted = true
	cfg, err := f.config.load(cmd)
	if err != nil {
		return err
	}
	if err := gateway.LeaveItselfOut(cfg, hosts.Load); err != nil {
		return err
	}
	policy, err := cfg.Policy(f.config.profile, f.config.agent)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(cfg.Servers, func(s *config.Server) bool { return s.Enabled }) {
		return diag.Errorf("no server is enabled, so there is nothing to serve").Hintf("see mcpbench check")
	}
	redactor, err := redact.New(cfg.Redact, slices.Concat(os.Environ(), target.Known(cfg)))
	if err != nil {
		return err
	}
	withhold, err := lock.Withholder(cfg, warn)
	if err != nil {
		return err
	}
	store := recorder.Options{Redactor: gateway.Audit(redactor, policy, !f.failuresOnly), Capture: f.capture}
	c, write, finish := startRecording(cmd, trace.Session{Origin: trace.Served, Name: cmp.Or(f.config.profile, "default")}, store)
	defer finish()

	log := trace.NewLog(c, func(e trace.Event) {
		write(e)
		if n := e.Note; n != nil && (n.Kind == trace.StartFailed || n.Kind == trace.Down) {
			warn(fmt.Errorf("the server %s is down: %s", n.Server, redactor.Text(n.Text)))
		}
	})
	ctx, stop := serverContext(cmd.Context())
	defer stop()
	g, err := gateway.Start(ctx, gateway.Options{
		Harness: harness.Options{Config: cfg, Policy: policy, Clock: c, Log: log, Backend: new(target.Loader).Open, Withhold: withhold},
		Defer:   f.deferred, Shared: f.listen != "", Redactor: redactor, Warn: warn,
	})
	if err != nil {
		return errors.New(redactor.Text(err.Error()))
	}
	defer g.Close()
	cmd.SetIn(stdio.Polled(cmd.InOrStdin()))
	_, err = serveMCP(cmd, f.listen, g.Dial)
	if failure := g.Err(); failure != nil {
		return errors.New(redactor.Text(failure.Error()))
	}
	return err
}
