package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/oauth"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// asRecorded starts the recorded command, or dials the recorded URL. No store
// holds an environment or a header, so those come from the configured server
// that has the same command or URL, if there is one.
func (f *targetFlags) asRecorded(cmd *cobra.Command, cfg *config.Config, from source, opts *resend.Options) (err error) {
	conn := from.conn.Conn
	what := strings.TrimSpace(strings.Join(conn.Command, " ") + " " + conn.URL)
	allowed := from.conn.Own || confirm(cmd, "This store was not recorded by you, here. Use "+what+"?")
	if !allowed {
		return diag.Errorf("this store was not recorded by you, here, so the server that it names is not used: %s", what).Hintf(nameAServer)
	}
	env, configured := opts.Env, from.origin != trace.Recorded || conn.Configured
	cfg, server := entryBehind(cfg, conn)
	if server != nil && server.Trusted {
		launch, _ := server.Launch() // Behind has checked it
		opts.Env = append(opts.Env, launch.Known...)
		if configured || conn.URL != "" || launch.Confine != nil || launch.Image != "" { // otherwise its command may start a recorder
			return f.open(cfg, server, opts)
		}
		env, opts.ReadOnly = launch.Env, readOnlyBy(cfg, server)
	} else {
		f.lacking = lackingEntry(cfg, server, conn.Server)
		if configured { // it had a minimal environment, and gets one again
			env = slices.DeleteFunc(slices.Clone(env), func(v string) bool { return !strings.HasPrefix(v, "PATH=") && !strings.HasPrefix(v, "HOME=") })
		}
	}
	conn, err = refill(cmd, conn, opts.Env)
	if err != nil {
		return err
	}
	var auth oauth.Settings
	if configured || !from.conn.Own { // a project's file may have chosen the URL
		auth.Withheld = "your login goes only to a server that you name, so give --url or --server"
	}
	opts.Backend, err = f.direct(conn, env, auth)
	opts.Backend.Conn.Configured = configured || server != nil && server.Trusted
	return err
}

// entryBehind looks in the usual configuration, which may be nil, and then in
// that of each host in the project, since wrap records them all.
func entryBehind(usual *config.Config, conn trace.Conn) (*config.Config, *config.Server) {
	all := []*config.Config{usual}
	for _, found := range hosts.All.InProject(project.RootOr("")) {
		cfg, _ := hosts.Load(config.Options{File: found.File, Host: found.Host, AsDiscovered: true}) // one that cannot be read has no entry
		all = append(all, cfg)
	}
	for _, cfg := range all {
		if server := target.Behind(cfg, conn); server != nil {
			return cfg, server
		}
	}
	named := slices.IndexFunc(all, func(cfg *config.Config) bool { return cfg != nil && cfg.Server(conn.Server) != nil })
	return all[max(0, named)], nil
}

// lackingEntry says why a recorded server goes without the variables or headers of its
// entry, which is server or else the one of its name. It is nil if there are none.
func lackingEntry(cfg *config.Config, server *config.Server, name string) error {
	if cfg != nil {
		server = cmp.Or(server, cfg.Server(name))
	}
	if server == nil || len(server.Env)+len(server.Headers) == 0 && !server.EnvFile.Set() {
		return nil
	}
	_, err := server.Launch()
	if err == nil {
		err = diag.Errorf("that has another command or URL").Hintf("to use the entry as it is, add --server %s", server.Name)
	}
	return fmt.Errorf("%s goes without the variables and headers of its entry: %w", server.Name, err)
}

// refill puts the secrets back in a recorded command or URL.
func refill(cmd *cobra.Command, conn trace.Conn, env []string) (trace.Conn, error) {
	r, err := newRedactor(cmd, env)
	if err != nil {
		return conn, err
	}
	var missing []string
	fill := func(text string) string {
		if !redact.HasPlaceholder(text) {
			return text
		}
		text, lacking := r.Refill(text, env)
		missing = append(missing, lacking...)
		return text
	}
	conn.Command, conn.URL = slices.Clone(conn.Command), fill(conn.URL)
	for i, arg := range conn.Command {
		conn.Command[i] = fill(arg)
	}
	if missing != nil {
		return conn, diag.Errorf("the recorded server needs redacted values that the environment lacks: %s", strings.Join(missing, ", ")).
			Hintf("set them, or %s", nameAServer)
	}
	return conn, nil
}
