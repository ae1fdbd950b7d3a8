package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/oauth"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// targetFlags choose the live server that calls are sent to.
type targetFlags struct {
	config       configFlags
	writes       writeGuard
	url, server  string
	headers, env []string
	timeout      time.Duration
	// loaded is set by options, if the server is a configured one.
	loaded *config.Config
	// lacking is set by options, if a recorded server goes without what its entry would give it.
	lacking error
}

func (f *targetFlags) add(cmd *cobra.Command) {
	f.config.addSource(cmd)
	f.writes.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.server, "server", "", "use the configured server `NAME`")
	f.addDirect(cmd)
	flags.DurationVar(&f.timeout, "timeout", 0, "give up on the start, or on a call, after this `DURATION` (default 1m, or as the recorded client gave up)")
	cmd.MarkFlagsMutuallyExclusive("server", "url")
}

// addDirect declares the flags for a server that is in no configuration.
func (f *targetFlags) addDirect(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "url", "", "use the server at `URL`; a command after -- is started to serve it")
	headerFlag(cmd, &f.headers)
	cmd.Flags().StringArrayVar(&f.env, "env", nil, "pass the variable `NAME[=VALUE]` to the server's command, here and in any file that is written")
}

// oneThenCommand accepts one argument, and then perhaps -- and a command.
func oneThenCommand(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash == 1 && len(args) > 1 || dash < 0 && len(args) == 1 {
			return nil
		}
		return fmt.Errorf("name one %s, and put a server's command after --\n  hint: see %s --help", what, cmd.CommandPath())
	}
}

// A source is the server that some calls were recorded from. A fixture gives
// only its name, and new calls have none.
type source struct {
	name   string
	conn   *recorder.Connection
	origin trace.Origin
}

const nameAServer = "name the live server with -- COMMAND, --url URL or --server NAME"

// options resolves the server. With no flag or command it is the configured
// server of the recorded name, or the only one, or else, for a stored call, the recorded one.
func (f *targetFlags) options(cmd *cobra.Command, command []string, from source) (opts resend.Options, err error) {
	opts = resend.Options{Env: os.Environ(), Timeout: f.timeout, MayWrite: f.writes.confirmer(cmd)}
	switch {
	case f.timeout < 0:
		err = errors.New("--timeout cannot be negative")
	case len(command) > 0 && f.server != "":
		err = errors.New("a command does not go with --server")
	case len(command) == 0 && f.env != nil:
		err = errors.New("--env needs a command after --")
	case len(command) > 0 || f.url != "":
		dir, _ := os.Getwd() // the server can run in a folder that has no name
		opts.Env = append(opts.Env, slices.DeleteFunc(slices.Clone(f.env), func(v string) bool { return !strings.Contains(v, "=") })...)
		opts.Backend, err = f.direct(trace.Conn{Command: command, Dir: dir, URL: f.url}, opts.Env, oauth.Settings{})
	default:
		err = f.configured(cmd, from, &opts)
	}
	if err != nil {
		return opts, err
	}
	for _, header := range f.headers {
		opts.Env = append(opts.Env, strings.Replace(header, ":", "=", 1))
	}
	opts.Redactor, err = newRedactor(cmd, slices.Concat(opts.Env, redact.Addresses(opts.Backend.Conn.URL), redact.Addresses(opts.Backend.Conn.Command...)))
	return opts, err
}

// direct opens the command or URL of conn, with no configuration.
func (f *targetFlags) direct(conn trace.Conn, env []string, auth oauth.Settings) (b target.Backend, err error) {
	launch := config.Launch{Argv: conn.Command, Dir: conn.Dir, Env: env, URL: conn.URL, Auth: auth}
	if conn.URL != "" {
		launch.Header, err = parseHeaders(f.headers)
	}
	if err != nil {
		return b, err
	}
	return target.Open(target.Live{Name: conn.Server, Launch: launch, SSE: conn.Transport == "sse"})
}

func (f *targetFlags) configured(cmd *cobra.Command, from source, opts *resend.Options) error {
	chosen := f.server+f.config.file+f.config.host != ""
	wasLive := from.conn != nil && from.conn.Backend == trace.Live
	cfg, err := hosts.Load(f.config.options())
	switch {
	case wasLive && !chosen:
		return f.asRecorded(cmd, cfg, from, opts)
	case errors.Is(err, config.ErrNotFound) && from.name == "":
		return diag.Errorf("no server is named, and the project configures none").Hintf(nameAServer)
	case errors.Is(err, config.ErrNotFound):
		return diag.Errorf("no live server is known for %s", from.name).Hintf(nameAServer)
	case err != nil:
		return err
	}
	name := cmp.Or(f.server, from.name)
	if name == "" {
		enabled := slices.DeleteFunc(slices.Clone(cfg.Servers), func(s *config.Server) bool { return !s.Enabled })
		if len(enabled) != 1 {
			return diag.Errorf("no server is named, and the project configures %s", cmp.Or(strings.Join(cfg.Names(), ", "), "none")).Hintf(nameAServer)
		}
		name = enabled[0].Name
	}
	server := cfg.Server(name)
	if server == nil {
		return diag.Errorf("no server is configured as %q", name).Hintf(nameAServer).Suggest(name, cfg.Names())
	}
	if !server.Live() {
		return server.Pos.Errorf("%s is a stand-in, which would prove nothing", name).Hintf(nameAServer)
	}
	if err := offerTrust(cmd, cfg); err != nil {
		return err
	}
	opts.Env = append(opts.Env, target.Known(cfg)...)
	return f.open(cfg, server, opts)
}

// open uses a server as it is configured.
func (f *targetFlags) open(cfg *config.Config, server *config.Server, opts *resend.Options) (err error) {
	if f.headers != nil {
		return server.Pos.Errorf("--header does not go with the configured server %s", server.Name).Hintf("give it the header here, or use --url")
	}
	f.loaded, opts.ReadOnly = cfg, readOnlyBy(cfg, server)
	opts.Backend, err = new(target.Loader).Open(server, clock.Real())
	opts.Backend.Conn.Configured = true
	return err
}

func readOnlyBy(cfg *config.Config, server *config.Server) func(trace.Tool) bool {
	rules, _ := cfg.Policy("", "") // the default profile and agent always exist
	return func(tool trace.Tool) bool { return rules.ReadOnly(server.Name, tool) }
}
