package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// maxRecordedProcesses bounds the sessions of record --listen with a command,
// each of which runs a server of its own.
const maxRecordedProcesses = 64

type recordFlags struct {
	name, listen, url string
	headers           []string
	remote            httpx.Remote
	capture           recorder.Capture
	faults            faultFlags
}

func recordCommand() *cobra.Command {
	var f recordFlags
	cmd := &cobra.Command{
		Use:   "record [flags] (-- COMMAND... | --url URL)",
		Short: "Stand between a host and a server, and store the session",
		Long: `Stand between a host and a server, change nothing, and store the session.

Put it in front of a server's command in the host's configuration, or point the
host at --listen in place of the server's URL. Secrets are redacted before they
are stored. The exit status is the server's.`,
		Example: `  mcpbench record --name docs -- node docs-server.js
  mcpbench record --url https://tracker.example/mcp --listen :8080
  mcpbench record --url https://tracker.example/mcp --header "Authorization: Bearer $TOKEN"`,
		RunE: func(cmd *cobra.Command, argv []string) error {
			if err := errors.Join(f.check(argv), f.faults.parse(f.listen)); err != nil {
				return err
			}
			return f.record(cmd, argv)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the command's flags are its own
	nameFlag(cmd, &f.name)
	flags.StringVar(&f.url, "url", "", "record the HTTP server at `URL`")
	headerFlag(cmd, &f.headers)
	listenFlag(cmd, &f.listen)
	captureFlag(cmd, &f.capture)
	f.faults.add(cmd)
	return cmd
}

func (f *recordFlags) check(argv []string) (err error) {
	const hint = "use mcpbench record -- COMMAND, or mcpbench record --url URL"
	switch hasURL := f.url != ""; {
	case !hasURL && len(argv) == 0:
		return diag.Errorf("no server to record").Hintf(hint)
	case hasURL && len(argv) > 0:
		return diag.Errorf("both a command and --url name a server").Hintf(hint)
	case !hasURL && len(f.headers) > 0:
		return errors.New("--header needs --url")
	case !hasURL:
		return nil
	}
	f.remote, err = remoteOf(f.url, f.headers)
	return err
}

func (f *recordFlags) record(cmd *cobra.Command, argv []string) error {
	redactor, err := newRedactor(cmd, nil)
	if err != nil {
		return err
	}
	redactor.Header(f.remote.Header) // which teaches it the secrets, should the server repeat them
	write, finish := startRecording(cmd, trace.Session{Origin: trace.Recorded, Name: f.name},
		recorder.Options{Redactor: redactor, Capture: f.capture})
	defer finish()

	// A reader that waits on a pipe keeps its processor for a while, and the
	// store's two stages must not go without.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	c := clock.Real()
	log := trace.NewLog(c, write)
	faults := f.faults.wrapper(f.name, c, log.Note)
	// Bytes go on as they arrive, unless something here has to read messages.
	relayed := len(argv) > 0 && f.listen == "" && faults == nil
	conn, live := f.server(argv, relayed)
	dial := func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		// A signal reaches the server as a frame, so the trace shows who ended it.
		return log.Tap(conn, live, faults)(context.WithoutCancel(ctx), toClient)
	}

	var exit wire.Exit
	switch {
	case f.listen != "" && len(argv) > 0:
		err = serveHTTP(cmd, f.listen, &httpx.Listener{Dial: dial, MaxSessions: maxRecordedProcesses})
	case f.listen != "":
		err = serveHTTP(cmd, f.listen, &httpx.Listener{Dial: dial, Transparent: true})
	case relayed:
		ctx, stop := serverContext(cmd.Context())
		defer stop()
		exit, err = stdio.Relay(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), dial)
	case len(argv) > 0:
		exit, err = serveMCP(cmd, "", dial)
	default:
		exit, err = serveMCP(cmd, "", httpx.ForStdio(dial))
	}
	if exit.Reason != "" {
		printError(errors.New(redactor.Text(exit.Reason)))
	}
	return exitAs(exit, err)
}

// server returns the live server, and its description for the trace.
func (f *recordFlags) server(argv []string, relayed bool) (trace.Conn, wire.Dialer) {
	conn := trace.Conn{Server: f.name, Backend: trace.Live}
	if len(argv) == 0 {
		conn.Transport, conn.URL = "http", f.remote.URL
		if path, _, _ := strings.Cut(conn.URL, "?"); strings.HasSuffix(path, "/sse") {
			conn.Transport = "sse"
		}
		return conn, f.remote.Dial
	}
	conn.Transport, conn.Command = "stdio", argv
	conn.Dir, _ = os.Getwd() // the server can run in a folder that has no name
	dial := stdio.Process{Argv: argv, Env: os.Environ(), Partial: relayed}.Dial
	if f.listen != "" {
		return conn, httpx.ForHTTP(dial)
	}
	return conn, dial
}
