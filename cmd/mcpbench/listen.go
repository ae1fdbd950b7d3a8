package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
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
	if cmd.Name() != "fake" && cmd.Name() != "replay" { // a stand-in has nothing behind it to protect
		cmd.Flags().Bool(noAuthFlag, false, "ask for no token, even at an address that other machines can reach")
	}
}

const (
	noAuthFlag = "no-auth"
	// listenTokenVariable holds a listener's token, which a command line would show to every user.
	listenTokenVariable = "MCPBENCH_LISTEN_TOKEN"
)

// listenToken returns the token that a listener requires, if any, and how its clients come by it.
func listenToken(cmd *cobra.Command, address net.Addr) (token, shown string) {
	open, err := cmd.Flags().GetBool(noAuthFlag)
	token = strings.TrimSpace(os.Getenv(listenTokenVariable))
	switch tcp, _ := address.(*net.TCPAddr); {
	case open || err != nil:
		return "", ""
	case token != "":
		return token, "$" + listenTokenVariable
	case tcp != nil && tcp.IP.IsLoopback():
		return "", ""
	}
	token = rand.Text()
	return token, token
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
	notice := fmt.Sprintf("mcpbench: listening at http://%s%s\n", socket.Addr(), httpx.Path)
	if token, shown := listenToken(cmd, socket.Addr()); token != "" {
		socket = httpx.RequireToken(socket, token)
		notice += "mcpbench: clients must send the header Authorization: Bearer " + shown + "\n"
	}
	fmt.Fprint(cmd.ErrOrStderr(), notice)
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
