package main

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hostrun"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// maxRecordedProcesses bounds the sessions of record --listen with a command,
// each of which runs a server of its own.
const maxRecordedProcesses = 64

type recordFlags struct {
	name, listen, url, transport string
	headers                      []string
	capture                      recorder.Capture
	faults                       faultFlags
	wrapped                      wrappedFlags
}

func recordCommand() *cobra.Command {
	var f recordFlags
	cmd := &cobra.Command{
		Use:   "record [flags] (-- COMMAND... | --url URL)",
		Short: "Record one server, by standing between it and its client",
		Long: `Stand between a host and a server, change nothing, and store the session.

mcpbench wrap puts it in front of each server in a host's configuration. Or point
the host at --listen in place of the server's URL. Secrets are redacted before
they are stored. The exit status is the server's.`,
		Example: `  mcpbench record --name docs -- node docs-server.js
  mcpbench record --url https://tracker.example/mcp --listen :8080
  mcpbench record --url https://tracker.example/mcp --header "Authorization: Bearer $TOKEN"`,
		RunE: func(cmd *cobra.Command, argv []string) error {
			server, header, err := f.open(cmd, argv)
			if err := errors.Join(err, f.faults.parse(f.listen)); err != nil {
				return err
			}
			return f.record(cmd, server, header)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the command's flags are its own
	nameFlag(cmd, &f.name)
	flags.StringVar(&f.url, "url", "", "record the HTTP server at `URL`")
	headerFlag(cmd, &f.headers)
	flags.StringVar(&f.transport, "transport", "", "give the `KIND` sse to open the --url with HTTP+SSE, which is otherwise tried second")
	f.wrapped.add(cmd)
	listenFlag(cmd, &f.listen)
	captureFlag(cmd, &f.capture)
	f.faults.add(cmd)
	return cmd
}

// open returns the server to record, and the headers that it is sent.
func (f *recordFlags) open(cmd *cobra.Command, argv []string) (server target.Backend, header http.Header, err error) {
	env, header, err := f.wrapped.resolve(cmd, &f.url)
	if err != nil {
		return server, nil, err
	}
	const hint = "use mcpbench record -- COMMAND, or mcpbench record --url URL"
	switch hasURL := f.url != ""; {
	case !hasURL && len(argv) == 0:
		return server, nil, diag.Errorf("no server to record").Hintf(hint)
	case hasURL && len(argv) > 0:
		return server, nil, diag.Errorf("both a command and --url name a server").Hintf(hint)
	case !hasURL && len(f.headers)+len(header) > 0:
		return server, nil, errors.New("--header needs --url")
	case f.transport != "" && (f.transport != config.SSE || !hasURL):
		return server, nil, errors.New("--transport takes only sse, and needs --url")
	case !hasURL:
		server, err = target.Open(target.Live{Name: f.name, Launch: config.Launch{Argv: argv, Env: env}})
		server.Conn.Dir, _ = os.Getwd() // the server can run in a folder that has no name
		return server, nil, err
	}
	given, err := parseHeaders(f.headers)
	if err != nil {
		return server, nil, err
	}
	maps.Copy(header, given)
	server, err = target.Open(target.Live{Name: f.name, Launch: config.Launch{URL: f.url, Header: header}, SSE: f.transport == config.SSE})
	if path, _, _ := strings.Cut(f.url, "?"); strings.HasSuffix(path, "/sse") {
		server.Conn.Transport = "sse"
	}
	return server, header, err
}

func (f *recordFlags) record(cmd *cobra.Command, server target.Backend, header http.Header) error {
	if f.relaysProgram() {
		server.Relay = dialNow(context.WithoutCancel(cmd.Context()), server.Relay)
	}
	redactor, err := newRedactor(cmd, nil)
	if err != nil {
		return err
	}
	redactor.Header(header) // which teaches it the secrets, should the server repeat them
	opts := recorder.Options{Redactor: redactor, Capture: f.capture}
	if f.listen == "" { // whoever starts a listener is not its host
		opts.HostRun = hostrun.ID()
	}
	c, write, finish := clock.Real(), func(trace.Event) {}, func() {}
	if os.Getenv(config.TracedVariable) == "" {
		c, write, finish = startRecording(cmd, trace.Session{Origin: trace.Recorded, Name: f.name}, opts)
	}
	defer finish()

	log := trace.NewLog(c, write)
	faults := f.faults.wrapper(f.name, c, log.Note)
	exit, err := f.serve(cmd, server, func(dial wire.Dialer) wire.Dialer {
		return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
			// A signal reaches the server as a frame, so the trace shows who ended it.
			return log.Tap(server.Conn, dial, faults)(context.WithoutCancel(ctx), toClient)
		}
	})
	if exit.Reason != "" {
		printError(errors.New(redactor.Text(exit.Reason)))
	}
	return exitAs(exit, err)
}

// relaysProgram reports whether one program gets the host's bytes as they come. A fault reads whole messages.
func (f *recordFlags) relaysProgram() bool {
	return f.listen == "" && f.url == "" && len(f.faults.rules) == 0
}

// dialNow starts a program, which then loads while the recorder gets ready. Its frames
// wait for the dialer that is returned, which is for one use.
func dialNow(ctx context.Context, dial wire.Dialer) wire.Dialer {
	var toClient wire.Sink
	joined := make(chan struct{})
	toServer, err := dial(ctx, func(f wire.Frame) { <-joined; toClient(f) })
	return func(_ context.Context, client wire.Sink) (wire.Sink, error) {
		toClient = client
		close(joined)
		return toServer, err
	}
}

// serve joins the host's transport to the server's, through tap.
func (f *recordFlags) serve(cmd *cobra.Command, server target.Backend, tap func(wire.Dialer) wire.Dialer) (wire.Exit, error) {
	switch {
	case f.listen != "" && f.url != "":
		proxy := &httpx.Proxy{Dial: tap(server.Relay), Stderr: cmd.ErrOrStderr()}
		return wire.Exit{}, serveHTTP(cmd, f.listen, proxy.Serve)
	case f.listen != "":
		listener := &httpx.Listener{Dial: tap(httpx.ForHTTP(server.Dial)), Stderr: cmd.ErrOrStderr(), MaxSessions: maxRecordedProcesses}
		return wire.Exit{}, serveHTTP(cmd, f.listen, listener.Serve)
	}
	cmd.SetIn(stdio.Polled(cmd.InOrStdin()))
	switch {
	case f.url != "":
		return serveMCP(cmd, "", httpx.ForStdio(tap(server.Dial)))
	case !f.relaysProgram():
		return serveMCP(cmd, "", tap(server.Dial))
	}
	ctx, stop := serverContext(cmd.Context())
	defer stop()
	return stdio.Relay(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), tap(server.Relay))
}
