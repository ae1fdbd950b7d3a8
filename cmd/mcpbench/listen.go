package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// listenFlag adds --listen, whose value serveMCP takes.
func listenFlag(cmd *cobra.Command, listen *string) {
	cmd.Flags().StringVar(listen, "listen", "", "serve HTTP at `ADDR`, such as :8080 (loopback) or :0 (any free port), not stdio")
}

// serveMCP offers a server to a client: on stdio until either ends or, given
// an address, over HTTP until a signal comes.
func serveMCP(cmd *cobra.Command, listen string, dial wire.Dialer) (wire.Exit, error) {
	if listen != "" {
		return wire.Exit{}, serveHTTP(cmd, listen, (&httpx.Listener{Dial: dial, Stderr: cmd.ErrOrStderr()}).Serve)
	}
	ctx, stop := serverContext(cmd.Context())
	defer stop()
	return stdio.Serve(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), dial)
}

// serveHTTP runs serve, which is a listener's or a proxy's, until a signal comes.
func serveHTTP(cmd *cobra.Command, address string, serve func(context.Context, net.Listener) error) error {
	ctx, stop := serverContext(cmd.Context())
	defer stop()
	socket, err := httpx.Listen(address)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "mcpbench: listening at http://%s%s\n", socket.Addr(), httpx.Path)
	return serve(ctx, socket)
}

// serverContext returns a context that ends with its parent, and says by which
// signal, so that a live server can be sent the same one.
func serverContext(parent context.Context) (context.Context, func()) {
	// A client that closes our output must not kill us before the store is closed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	names := map[os.Signal]stream.Signal{os.Interrupt: "SIGINT", syscall.SIGTERM: "SIGTERM", syscall.SIGHUP: "SIGHUP"}
	received := make(chan os.Signal, 1)
	for s := range names {
		signal.Notify(received, s)
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := func() {
		signal.Stop(received) // which also waits for a delivery that is under way
		select {
		case s := <-received:
			cancel(names[s])
		default:
			cancel(nil)
		}
	}
	context.AfterFunc(parent, stop)
	return ctx, stop
}
