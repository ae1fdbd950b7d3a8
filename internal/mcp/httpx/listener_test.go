package httpx

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func listening(t *testing.T) (url string, conns <-chan *mcptest.Peer) {
	t.Helper()
	t.Parallel()
	dial, conns := standIn(t)
	return serve(t, &Listener{Dial: dial}) + Path, conns
}

func TestLegacySessionFromInitializeToDelete(t *testing.T) {
	url, conns := listening(t)
	session, server := openSession(t, url), mcptest.Take(t, conns)
	assert.Equal(t, http.StatusAccepted, startPost(t, url, mcptest.Initialized, session...).status())
	assert.JSONEq(t, mcptest.Initialized, server.Line())

	ping := mcptest.Request("9007199254740993", "ping", "")
	c := startPost(t, url, ping, append(session, "Authorization", "Bearer t")...)
	asked := server.Await(wire.Data)
	assert.Equal(t, ping, string(asked.Data))
	assert.Equal(t, "Bearer t", asked.HTTP.Header.Get("Authorization"))
	server.Say(asked.Exchange, mcptest.Result("9007199254740993", "{}"))
	assert.Equal(t, mcptest.Result("9007199254740993", "{}"), c.body())
	assert.Equal(t, "application/json", c.header("Content-Type"))

	assert.Equal(t, http.StatusBadRequest, startPost(t, url, ping).status())
	assert.Equal(t, http.StatusOK, start(t, http.MethodDelete, url, "", session...).status())
	server.Await(wire.End)
	assert.Equal(t, http.StatusNotFound, startPost(t, url, ping, session...).status())
}

func TestServerAsksTheClientDuringACall(t *testing.T) {
	url, conns := listening(t)
	session, server := openSession(t, url), mcptest.Take(t, conns)
	c := startPost(t, url, mcptest.Request("1", "tools/call", ""), session...)
	exchange := server.Await(wire.Data).Exchange

	question := mcptest.Request("1", "roots/list", "") // the same id as the call
	server.Say(0, question)
	assert.Equal(t, event(question), c.event())
	assert.Equal(t, "no", c.header("X-Accel-Buffering"))
	assert.Equal(t, http.StatusAccepted, startPost(t, url, mcptest.Result("1", "{}"), session...).status())
	assert.Equal(t, mcptest.Result("1", "{}"), server.Line())
	server.Say(exchange, mcptest.Result("1", "7"))
	assert.Equal(t, event(mcptest.Result("1", "7")), c.body())
}

func TestNoticesWaitForTheGetStream(t *testing.T) {
	url, conns := listening(t)
	session, server := openSession(t, url), mcptest.Take(t, conns)
	changed := mcptest.Request("", "notifications/tools/list_changed", "")
	server.Say(0, "a banner, which is no message")
	server.Say(0, changed)
	get := start(t, http.MethodGet, url, "", session...)
	assert.Equal(t, event(changed), get.event())
	server.Say(0, progress)
	assert.Equal(t, event(progress), get.event())
}

func TestOverlappingPostsWithOneIDGetTheirOwnAnswers(t *testing.T) {
	url, conns := listening(t)
	session, server := openSession(t, url), mcptest.Take(t, conns)
	slow := startPost(t, url, mcptest.Request("1", "slow", ""), session...)
	first := server.Await(wire.Data)
	fast := startPost(t, url, mcptest.Request("1", "fast", ""), session...)
	server.Say(server.Await(wire.Data).Exchange, mcptest.Result("1", `"fast"`))
	assert.Equal(t, mcptest.Result("1", `"fast"`), fast.body())
	server.Say(first.Exchange, mcptest.Result("1", `"slow"`))
	assert.Equal(t, mcptest.Result("1", `"slow"`), slow.body())
}

func TestBatchIsAnsweredWholeOrInParts(t *testing.T) {
	url, conns := listening(t)
	session, server := openSession(t, url), mcptest.Take(t, conns)
	batch := "[" + mcptest.Request("7", "ping", "") + "," + mcptest.Initialized + "," + mcptest.Request(`"7"`, "ping", "") + "]"
	one, other := mcptest.Result(`"7"`, "1"), mcptest.Result("7", "2")

	c := startPost(t, url, batch, session...)
	server.Say(server.Await(wire.Data).Exchange, "["+one+","+other+"]")
	assert.Equal(t, "["+one+","+other+"]", c.body())

	c = startPost(t, url, batch, session...)
	server.Await(wire.Data)
	server.Say(0, one)
	server.Say(0, other)
	assert.Equal(t, event(one)+event(other), c.body())
}

func TestModernRequestsAreValidatedForTheServer(t *testing.T) {
	url, conns := listening(t)
	list := startModern(t, url, "1", "tools/list")
	server := mcptest.Take(t, conns)
	server.Say(server.Await(wire.Data).Exchange, mcptest.Result("1",
		`{"tools":[{"name":"sql","inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}]}`))
	require.Equal(t, http.StatusOK, list.status())

	sql := func(headers ...string) *call {
		return startPost(t, url, mcptest.Request("2", "tools/call", `{"name":"sql","arguments":{"region":"eu"},`+mcptest.ModernMeta+"}"),
			append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call"}, headers...)...)
	}
	for name, refused := range map[string]struct {
		*call
		code string
	}{
		"wrong method":  {startModern(t, url, "2", "tools/list", "Mcp-Method", "ping"), "-32020"},
		"wrong version": {startModern(t, url, "2", "tools/list", "Mcp-Protocol-Version", "2025-11-25"), "-32020"},
		"no name":       {sql("Mcp-Param-Region", "eu"), "-32020"},
		"wrong param":   {sql("Mcp-Name", "sql", "Mcp-Param-Region", "us"), "-32020"},
		"no _meta":      {startPost(t, url, mcptest.Request("2", "tools/list", ""), "Mcp-Protocol-Version", "2026-07-28"), "-32602"},
		"not JSON":      {startPost(t, url, "{"), "-32700"},
		"no message":    {startPost(t, url, "{}"), "-32600"},
	} {
		assert.Equal(t, http.StatusBadRequest, refused.status(), name)
		assert.Contains(t, refused.body(), refused.code, name)
	}
	assert.Empty(t, server.Unread(), "a refused request reached the server")
	assert.Equal(t, http.StatusMethodNotAllowed, start(t, http.MethodGet, url, "").status())

	good := sql("Mcp-Name", "sql", "Mcp-Param-Region", "eu")
	server.Send(wire.Frame{Exchange: server.Await(wire.Data).Exchange, Data: wire.NewError("2", -32601, "no", "")})
	assert.Equal(t, http.StatusNotFound, good.status())
}

func TestClosingAModernStreamCancelsItsRequest(t *testing.T) {
	url, conns := listening(t)
	c := startModern(t, url, "0", "subscriptions/listen")
	server := mcptest.Take(t, conns)
	exchange := server.Await(wire.Data).Exchange
	c.cancel()
	assert.Equal(t, exchange, server.Await(wire.Done).Exchange)
	assert.Contains(t, server.Line(), `"notifications/cancelled","params":{"requestId":0,`)
}

func TestServerTakesOverAResponse(t *testing.T) {
	url, conns := listening(t)
	session, server := openSession(t, url), mcptest.Take(t, conns)
	c := startPost(t, url, mcptest.Request("1", "ping", ""), session...)
	exchange := server.Await(wire.Data).Exchange
	server.Send(wire.Frame{Kind: wire.Head, Exchange: exchange, HTTP: &wire.HTTP{Status: 429, Header: http.Header{"Retry-After": {"3"}}}})
	server.Say(exchange, "slow down")
	server.Send(wire.Frame{Kind: wire.Done, Exchange: exchange})
	assert.Equal(t, []any{429, "3", "slow down"}, []any{c.status(), c.header("Retry-After"), c.body()})

	c = startPost(t, url, mcptest.Request("2", "ping", ""), session...)
	exchange = server.Await(wire.Data).Exchange
	server.Say(exchange, progress)
	server.Send(wire.Frame{Kind: wire.Done, Exchange: exchange, Exit: &wire.Exit{}})
	assert.Equal(t, event(progress), c.event())
	_, err := io.ReadAll(c.resp.Body)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestServerDeathFailsOpenCallsAndTheNextRequestRedials(t *testing.T) {
	url, conns := listening(t)
	c := startModern(t, url, "1", "tools/list")
	server := mcptest.Take(t, conns)
	server.Await(wire.Data)
	server.Send(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 137}})
	assert.Equal(t, http.StatusBadGateway, c.status())
	assert.Contains(t, c.body(), "exit status 137")
	startModern(t, url, "2", "tools/list")
	assert.Contains(t, mcptest.Take(t, conns).Line(), `"id":2`)
}

func TestServerThatCannotStartIsABadGateway(t *testing.T) {
	t.Parallel()
	url := serve(t, &Listener{Dial: func(context.Context, wire.Sink) (wire.Sink, error) { return nil, errors.New("no") }})
	assert.Equal(t, http.StatusBadGateway, startPost(t, url+Path, mcptest.Initialize).status())
}

func TestSessionsAreBounded(t *testing.T) {
	t.Parallel()
	dial, conns := standIn(t)
	url := serve(t, &Listener{Dial: dial, MaxSessions: 2}) + Path
	busy, _ := openSession(t, url), mcptest.Take(t, conns)
	require.Equal(t, http.StatusOK, start(t, http.MethodGet, url, "", busy...).status())
	idle, idleServer := openSession(t, url), mcptest.Take(t, conns)

	third := openSession(t, url)
	idleServer.Await(wire.End)
	assert.Equal(t, http.StatusNotFound, startPost(t, url, mcptest.Initialized, idle...).status())
	require.Equal(t, http.StatusOK, start(t, http.MethodGet, url, "", third...).status())
	assert.Equal(t, http.StatusServiceUnavailable, startPost(t, url, mcptest.Initialize).status())
}

func TestOldSSESessionLastsAsLongAsItsStream(t *testing.T) {
	url, conns := listening(t)
	root := strings.TrimSuffix(url, Path)
	get := start(t, http.MethodGet, root+"/sse", "")
	endpoint := root + strings.TrimSpace(strings.TrimPrefix(get.event(), endpointEvent))
	assert.Equal(t, http.StatusAccepted, startPost(t, endpoint, mcptest.Initialize).status())
	assert.Equal(t, event(mcptest.InitializeResult), get.event())
	get.cancel()
	mcptest.Take(t, conns).Await(wire.End)
	assert.Equal(t, http.StatusNotFound, startPost(t, endpoint, mcptest.Initialized).status())
}

func TestForeignHostsAndOriginsAreRefused(t *testing.T) {
	url, _ := listening(t)
	for header, want := range map[[2]string]int{
		{"Host", "evil.example"}:                    http.StatusForbidden,
		{"Host", "localhost.evil.example"}:          http.StatusForbidden,
		{"Origin", "https://evil.example"}:          http.StatusForbidden,
		{"Origin", "http://127.0.0.1.evil.example"}: http.StatusForbidden,
		{"Origin", "null"}:                          http.StatusForbidden,
		{"Host", "LOCALHOST:80"}:                    http.StatusOK,
		{"Host", "[::1]:80"}:                        http.StatusOK,
		{"Origin", "http://localhost:6274"}:         http.StatusOK,
	} {
		assert.Equal(t, want, startPost(t, url, mcptest.Initialize, header[:]...).status(), header)
	}
}

func TestOtherInterfacesAcceptPrivateNamesOnly(t *testing.T) {
	ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
	for host, allowed := range map[string]bool{"192.0.2.1:80": true, "mcp:80": true, "host.docker.internal": true, "evil.example": false} {
		assert.Equal(t, allowed, namesThisMachine((&http.Request{Host: host}).WithContext(ctx)), host)
	}
}

func TestListenBindsLoopbackUnlessTold(t *testing.T) {
	for _, address := range []string{":0", "0"} {
		socket, err := Listen(address)
		require.NoError(t, err)
		assert.True(t, socket.Addr().(*net.TCPAddr).IP.IsLoopback())
		require.NoError(t, socket.Close())
	}
	_, err := Listen("localhost")
	assert.ErrorContains(t, err, "give a port")
}
