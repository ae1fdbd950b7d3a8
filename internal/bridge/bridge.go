// Package bridge lets a program that a real host starts as a stdio server stand
// for a server inside a run. The host then sees a real process crash or hang.
package bridge

import (
	"context"
	"encoding/gob"
	"io"
	"net"
	"sync"

	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Command is the subcommand of mcpbench that calls Run, with a socket and a route.
const Command = "drive-bridge"

// Run is the host's end. It carries frames between the host and the route of
// that name at socket, and ends as the route's server does.
func Run(ctx context.Context, socket, route string, in io.Reader, out, errOut io.Writer) (wire.Exit, error) {
	return stdio.Serve(ctx, in, out, errOut, func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
		if err != nil {
			return nil, err
		}
		send := sender(conn)
		send(wire.Frame{Data: []byte(route)})
		go func() {
			receive(gob.NewDecoder(conn), func(f wire.Frame) bool {
				toClient(f)
				return f.Kind != wire.End
			}, &wire.Exit{Code: 1, Reason: "the run has ended"})
		}()
		return send, nil
	})
}

func sender(conn net.Conn) wire.Sink {
	var mu sync.Mutex
	encoder := gob.NewEncoder(conn)
	return func(f wire.Frame) {
		mu.Lock()
		defer mu.Unlock()
		_ = encoder.Encode(&f) // the reading side notices a broken socket
	}
}

// receive passes on frames for as long as take wants them. If the socket breaks
// first, the last is an End with that exit.
func receive(decoder *gob.Decoder, take func(wire.Frame) bool, broken *wire.Exit) {
	for {
		var f wire.Frame
		if decoder.Decode(&f) != nil {
			take(wire.Frame{Kind: wire.End, Exit: broken})
			return
		}
		if !take(f) {
			return
		}
	}
}

// Serve is the run's end. It connects one bridge to the route that it names,
// until that server has ended.
func Serve(ctx context.Context, conn net.Conn, routes map[string]wire.Dialer) {
	defer conn.Close()
	decoder, send := gob.NewDecoder(conn), sender(conn)
	var hello wire.Frame
	if decoder.Decode(&hello) != nil || routes[string(hello.Data)] == nil {
		return
	}
	ended := make(chan struct{})
	toServer, err := routes[string(hello.Data)](ctx, func(f wire.Frame) {
		send(f)
		if f.Kind == wire.End {
			close(ended)
		}
	})
	if err != nil {
		send(wire.Frame{Kind: wire.Stderr, Data: []byte(err.Error() + "\n")})
		send(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 1}})
		return
	}
	// A bridge that is gone was killed, and its server would have been too.
	go receive(decoder, func(f wire.Frame) bool {
		select {
		case <-ended:
			return false
		default:
			toServer(f)
			return f.Exit == nil || f.Exit.Signal != "SIGKILL"
		}
	}, &wire.Exit{Signal: "SIGKILL"})
	select {
	case <-ended:
	case <-ctx.Done():
		conn.Close()
		<-ended
	}
}
