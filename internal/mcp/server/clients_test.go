package server_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A client talks to a subject over a real transport.
type client struct {
	t      *testing.T
	clock  *heldClock
	modern bool
	// post sends a line, and returns where its answers will come.
	post func(line string) *response
	// closeInput is set on stdio.
	closeInput func()
}

// A response is the body of an HTTP response or, on stdio, all output.
type response struct {
	*mcptest.Peer
	// hangUp is set over HTTP.
	hangUp func()
}

func (r *response) message() gjson.Result { return gjson.Parse(r.Line()) }

// readMessages gives a peer the lines or events of r, and then an End.
func readMessages(r io.Reader, p *mcptest.Peer) {
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if line := strings.TrimPrefix(lines.Text(), "data: "); wire.Valid([]byte(line)) {
			p.Receive(wire.Frame{Data: []byte(line)})
		}
	}
	p.Receive(wire.Frame{Kind: wire.End})
}

func (c *client) overStdio(dial wire.Dialer) {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	output := &response{Peer: mcptest.NewPeer(c.t, clock.Real())}
	served := make(chan struct{})
	go readMessages(fromServer, output.Peer)
	go func() {
		defer close(served)
		_, err := stdio.Serve(c.t.Context(), in, out, io.Discard, dial)
		assert.NoError(c.t, err)
		_ = out.Close()
	}()
	c.closeInput = func() { _ = toServer.Close() }
	c.t.Cleanup(func() { c.closeInput(); <-served })
	c.post = func(line string) *response {
		_, err := io.WriteString(toServer, line+"\n")
		require.NoError(c.t, err)
		return output
	}
}

func (c *client) overHTTP(dial wire.Dialer) {
	listener := httptest.NewServer(httpx.Handler(c.t.Context(), dial))
	c.t.Cleanup(listener.Close)
	session := ""
	c.post = func(line string) *response {
		ctx, hangUp := context.WithCancel(c.t.Context())
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, listener.URL+httpx.Path, strings.NewReader(line))
		require.NoError(c.t, err)
		request.Header.Set("Accept", "application/json, text/event-stream")
		if m := gjson.Parse(strings.TrimPrefix(line, wire.BOM)); c.modern {
			request.Header.Set("Mcp-Protocol-Version", m.Get("params."+wire.VersionPath).Str)
			request.Header.Set("Mcp-Method", m.Get("method").Str)
			request.Header.Set("Mcp-Name", m.Get("params.name").Str)
		} else if session != "" {
			request.Header.Set("Mcp-Session-Id", session)
		}
		r := &response{mcptest.NewPeer(c.t, clock.Real()), hangUp}
		go func() {
			got, err := listener.Client().Do(request)
			if err != nil {
				r.Receive(wire.Frame{Kind: wire.End})
				return
			}
			defer got.Body.Close()
			if id := got.Header.Get("Mcp-Session-Id"); id != "" {
				session = id
			}
			readMessages(got.Body, r.Peer)
		}()
		return r
	}
}

// request builds a request of the client's era.
func (c *client) request(id, method, params string) string {
	if c.modern {
		params = wire.Merge(params, "{"+mcptest.ModernMeta+"}")
	}
	return string(wire.NewRequest(id, method, params))
}

func (c *client) call(id, tool string) string {
	return c.request(id, "tools/call", wire.Object("name", wire.Quote("docs__"+tool)))
}

// cancel gives a request up, in the way of the era and the transport.
func (c *client) cancel(r *response, id string) {
	if c.modern && r.hangUp != nil {
		r.hangUp()
	} else {
		c.post(c.request("", "notifications/cancelled", wire.Object("requestId", id)))
	}
}

// everywhere runs a test on each subject, bare and behind a fault, over each
// transport and in each era.
func everywhere(t *testing.T, test func(*testing.T, *client)) {
	transports := map[string]func(*client, wire.Dialer){"stdio": (*client).overStdio, "http": (*client).overHTTP}
	for name, bare := range subjects {
		for wrapping, start := range map[string]subject{"bare": bare, "fault": behindAFault(bare)} {
			for transport, connect := range transports {
				for era, modern := range map[string]bool{"legacy": false, "modern": true} {
					t.Run(strings.Join([]string{name, wrapping, transport, era}, " "), func(t *testing.T) {
						c := &client{t: t, clock: newHeldClock(), modern: modern}
						connect(c, start(t, c.clock, longDelay))
						if !modern {
							hello := c.post(c.request("0", "initialize", `{"protocolVersion":"2025-03-26","capabilities":{}}`)).message()
							require.Equal(t, "2025-03-26", hello.Get("result.protocolVersion").Str)
						}
						test(t, c)
					})
				}
			}
		}
	}
}
