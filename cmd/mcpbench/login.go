package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/oauth"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
)

// clientSecretVariable holds the secret of --client-id, which a command line would show to every user.
const clientSecretVariable = "MCPBENCH_CLIENT_SECRET"

// remoteFlags name the server of login and logout.
type remoteFlags struct {
	config      configFlags
	url, server string
	json        bool
}

func (f *remoteFlags) add(cmd *cobra.Command) {
	f.config.addSource(cmd)
	cmd.Flags().StringVar(&f.url, "url", "", "the server at `URL`")
	cmd.Flags().StringVar(&f.server, "server", "", "the configured server `NAME`")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
}

// configured returns the remote server that is named, or else the only one. With --url it returns nil.
func (f *remoteFlags) configured(args []string) (*config.Config, *config.Server, error) {
	const hint = "name a configured server, or give --url URL"
	if f.server != "" {
		args = append(args, f.server)
	}
	switch {
	case len(args) > 1 || len(args) == 1 && f.url != "":
		return nil, nil, diag.Errorf("more than one server is named").Hintf(hint)
	case len(args) == 1 && strings.Contains(args[0], "://"):
		f.url = args[0]
	}
	if f.url != "" {
		return nil, nil, nil
	}
	cfg, err := hosts.Load(f.config.options())
	if err != nil {
		return nil, nil, err
	}
	var remote []string
	for _, s := range cfg.Servers {
		if s.Live() && s.URL.Set() {
			remote = append(remote, s.Name)
		}
	}
	if len(args) == 0 && len(remote) != 1 {
		return nil, nil, diag.Errorf("no server is named, and %d have a url", len(remote)).Hintf(hint)
	}
	name := append(args, remote...)[0]
	server := cfg.Server(name)
	if server == nil || !server.Live() || !server.URL.Set() {
		return nil, nil, diag.Errorf("no server with a url is configured as %q", name).Hintf(hint).Suggest(name, remote)
	}
	return cfg, server, nil
}

type loginFlags struct {
	remoteFlags
	scopes           []string
	clientID, issuer string
	redirectURI      string
	noBrowser        bool
	timeout          time.Duration
}

func loginCommand() *cobra.Command {
	var f loginFlags
	cmd := &cobra.Command{
		Use:   "login [SERVER | --url URL]",
		Short: "Log in to a remote server with OAuth",
		Long: `Log in to a remote server with OAuth, in the browser that $BROWSER names or
else the system's. Every command then uses the token, and refreshes it.

The login is kept in the user's state folder, and goes only to that URL. A
project's server must be pinned to get it, which logging in by name does.`,
		Example: `  mcpbench login tracker
  mcpbench login --url https://tracker.example/mcp --scope issues:write`,
		RunE: f.login,
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.scopes, "scope", nil, "also ask for the `SCOPE`; may be repeated")
	flags.StringVar(&f.clientID, "client-id", "", "use the client `ID`, or the client metadata document at that URL; a secret goes in $"+clientSecretVariable)
	flags.StringVar(&f.issuer, "issuer", "", "use only the authorization server `URL`, which a secret needs if that is on another site")
	flags.StringVar(&f.redirectURI, "redirect-uri", "", "wait for the browser at `URL` (default: /callback on a free port of 127.0.0.1)")
	flags.BoolVar(&f.noBrowser, "no-browser", false, "only print the URL to open")
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "give up after this `DURATION`")
	return cmd
}

func (f *loginFlags) login(cmd *cobra.Command, args []string) error {
	cfg, server, err := f.configured(args)
	if err != nil {
		return err
	}
	live := target.Live{Launch: config.Launch{URL: f.url, Known: redact.Addresses(f.url)}}
	if server != nil {
		live, err = trustedRemote(cmd, cfg, server)
	}
	if err != nil {
		return err
	}
	redactor, err := newRedactor(cmd, live.Known)
	if err != nil {
		return err
	}
	if f.clientID != "" {
		live.Auth.ClientID, live.Auth.ClientSecret = f.clientID, os.Getenv(clientSecretVariable)
	}
	live.Auth.Issuer, live.Auth.RedirectURI = cmp.Or(f.issuer, live.Auth.Issuer), cmp.Or(f.redirectURI, live.Auth.RedirectURI)
	pins := server != nil && !live.Auth.ClientCredentials && !server.MayUseLogin()
	if pins {
		fmt.Fprintln(cmd.ErrOrStderr(), "Logging in pins this server, so that it gets the token:")
		if err := showDefinitions(cmd.ErrOrStderr(), []*config.Server{server}); err != nil {
			return err
		}
	}

	ctx, cancel := context.WithTimeoutCause(cmd.Context(), f.timeout, fmt.Errorf("the login was not finished within %v", f.timeout))
	defer cancel()
	grant, err := target.Login(ctx, live, f.scopes, func(url string) { f.visit(cmd.ErrOrStderr(), url) })
	if err == nil && pins {
		err = server.Pin()
	}
	if err != nil {
		return errors.New(redactor.Text(err.Error()))
	}
	grant.Scopes = append([]string{}, grant.Scopes...) // a list, in JSON too
	report := loginReport{redactor.URL(live.URL), grant}
	return printReport(cmd, report, true, f.json, drawLogin)
}

// trustedRemote fails for a server that is not trusted, whose definition could send any variable anywhere.
func trustedRemote(cmd *cobra.Command, cfg *config.Config, server *config.Server) (target.Live, error) {
	only := *cfg
	only.Servers = []*config.Server{server}
	if err := offerTrust(cmd, &only); err != nil {
		return target.Live{}, err
	}
	launch, err := server.Launch()
	return target.Live{Name: server.Name, Launch: launch, SSE: server.Transport == config.SSE}, err
}

func (f *loginFlags) visit(w io.Writer, url string) {
	fmt.Fprintf(w, "Log in at this address:\n\n  %s\n\n", url)
	if f.noBrowser {
		return
	}
	if err := openBrowser(url); err != nil {
		warn(fmt.Errorf("no browser started, so open the address yourself: %w", err))
	}
}

// openBrowser does not wait, since a browser may stay open.
func openBrowser(url string) error {
	system := map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}[runtime.GOOS]
	program := cmp.Or(strings.TrimSpace(os.Getenv("BROWSER")), system, "xdg-open")
	argv, err := shlex.Split(program)
	if _, missing := exec.LookPath(program); missing == nil || err != nil || len(argv) == 0 {
		argv = []string{program} // a path may hold spaces
	}
	browser := exec.Command(argv[0], append(argv[1:], url)...)
	if err := browser.Start(); err != nil {
		return err
	}
	return browser.Process.Release()
}

type loginReport struct {
	URL string `json:"url"`
	oauth.Grant
}

func drawLogin(w io.Writer, r loginReport) error {
	text := "logged in to " + r.URL
	if len(r.Scopes) > 0 {
		text += "\nscopes: " + strings.Join(r.Scopes, " ")
	}
	switch {
	case !r.Stored:
		text += "\nno token is stored: with client credentials, each command gets its own token"
	case !r.Renews:
		text += "\nthe server gave no refresh token, so you will need to log in again when this one expires"
	}
	_, err := fmt.Fprintln(w, text)
	return err
}
