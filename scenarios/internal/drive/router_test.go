package drive

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/bridge"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestOnlyAStepThatIsNotWithheldReachesALiveServer(t *testing.T) {
	const kept = "mcpbench kept it from the live server"
	r := agent{live: true}.run(t, func(r *rig) {
		assert.Equal(t, "gone", textOf(r.expect(trace.OK, step("delete_page"))))
		withheld := step("delete_page")
		withheld.Withhold = true
		assert.Contains(t, r.expect(trace.ToolError, withheld).Reason, kept)

		stray := mcptest.Dial(t.Context(), t, clock.Real(), r.stdioRoute(nil))
		stray.Call("1", "delete_page", "")
		assert.Contains(t, stray.Line(), kept, "no step made it")
		stray.Close()
	})
	assert.Len(t, r.arrivals(), 3, "a call that the host let through counts as having arrived")
}

func TestALiveServerIsGivenTheRealProjectAsItsRoot(t *testing.T) {
	r := agent{}.newRig(t).router
	r.mirror = "/stage/work"
	server := mcptest.NewPeer(t, clock.Real())
	host := mcptest.Dial(t.Context(), t, clock.Real(), r.withholding("docs", func(context.Context, wire.Sink) (wire.Sink, error) {
		return server.Receive, nil
	}))
	host.Say(0, `{"jsonrpc":"2.0","id":1,"result":{"roots":[{"uri":"file:///stage/work/srv/app"}]}}`)
	assert.Contains(t, server.Line(), `"file:///srv/app"`)
}

func TestARouteOverHTTPNeedsItsKeyAndKeepsItFromTheServer(t *testing.T) {
	for _, transport := range []string{"http", "sse"} {
		r := agent{entry: "transport: " + transport}.newRig(t)
		route, err := r.router.route(r.opts.Config.Servers[0], transport, nil)
		require.NoError(t, err)
		connect := func(key string) error {
			remote := httpx.Remote{URL: route.URL, Header: http.Header{route.Header: {key}}, SSE: transport == "sse"}
			s, err := client.Connect(t.Context(), remote.Dial, time.Minute, client.Options{Clock: clock.Real(), HTTP: true, Legacy: "2025-11-25"})
			if err == nil {
				s.Close()
			}
			return err
		}
		require.Error(t, connect("a guess"), transport)
		require.NoError(t, connect(route.Value), transport)

		r.trace.Close()
		assert.Len(t, r.trace.Requests(trace.ServerSide), 1, "only the handshake with the key arrived")
		for _, e := range r.trace.Events {
			if e.Frame.HTTP != nil {
				assert.Empty(t, e.Frame.HTTP.Header.Get(route.Header))
			}
		}
	}
}

func TestALiveEndpointIsProxiedBehindTheSameGuard(t *testing.T) {
	r := agent{entry: "transport: http"}.newRig(t)
	docs := r.opts.Config.Servers[0]
	fake, err := r.opts.Backend(docs, clock.Real())
	require.NoError(t, err)
	endpoint := httptest.NewServer(httpx.Handler(t.Context(), fake.Dial))
	t.Cleanup(endpoint.Close)
	r.opts.Backend = func(*config.Server, clock.Clock) (target.Backend, error) {
		return target.Open(target.Live{Name: docs.Name, Launch: config.Launch{URL: endpoint.URL + httpx.Path}})
	}
	route, err := r.router.route(docs, "http", nil)
	require.NoError(t, err)
	remote := httpx.Remote{URL: route.URL, Header: http.Header{route.Header: {route.Value}}}
	host, err := client.Connect(t.Context(), remote.Dial, time.Minute, client.Options{Clock: clock.Real(), HTTP: true, Legacy: "2025-11-25"})
	require.NoError(t, err)
	defer host.Close()
	deletePage := func() string {
		call := host.Do(t.Context(), client.Request{Method: trace.CallTool, Params: trace.Params(trace.CallTool, "delete_page", ""), Timeout: time.Minute})
		return textOf(&call)
	}
	assert.Contains(t, deletePage(), "mcpbench kept it from the live server")
	r.mu.Lock()
	r.active = []*activeStep{{Step: step("delete_page")}}
	r.mu.Unlock()
	assert.Equal(t, "gone", deletePage())
}

func TestARouteThatTheHostShouldNotTakeFailsAndSaysWhy(t *testing.T) {
	_, err := agent{}.newRig(t).stdioRoute(errors.New("the host chose the other entry"))(t.Context(), func(wire.Frame) {})
	require.EqualError(t, err, "the host chose the other entry")

	_, err = agent{entry: "enabled: false"}.newRig(t).stdioRoute(nil)(t.Context(), func(wire.Frame) {})
	assert.ErrorContains(t, err, "the host starts this server, which mcpbench takes to be off")
}

func TestABridgeEndsAsItsServerDoes(t *testing.T) {
	r := agent{faults: "{server: docs, do: crash}"}.newRig(t)
	route, err := r.router.route(r.opts.Config.Servers[0], "stdio", nil)
	require.NoError(t, err)
	require.NoError(t, r.router.listen())
	require.Equal(t, "bridge", route.Argv[0])

	open, closeInput := io.Pipe()
	defer closeInput.Close()
	requests := string(wire.NewRequest("1", "initialize", `{"protocolVersion":"2025-11-25"}`)) + "\n" +
		string(wire.NewRequest("2", trace.CallTool, trace.Params(trace.CallTool, "search", ""))) + "\n"
	var out strings.Builder
	exit, err := bridge.Run(t.Context(), route.Argv[1], route.Argv[2], io.MultiReader(strings.NewReader(requests), open), &out, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, "SIGKILL", exit.Signal)
	assert.Contains(t, out.String(), "Search before you answer.")

	exit, err = bridge.Run(t.Context(), route.Argv[1], "no such route", open, io.Discard, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, 1, exit.Code)
}
