package scenarios_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/modeltest"
	"github.com/mcpbench/mcpbench/scenarios"
)

// A shop is a live server with a read and a write, whose answer a test may change.
type shop struct {
	*httptest.Server
	mu                 sync.Mutex
	description, stock string
	receipt            string
	calls              []string
}

func (s *shop) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *shop) takeCalls() (calls []string) {
	s.set(func() { calls, s.calls = s.calls, nil })
	return calls
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	request, reply := gjson.ParseBytes(body), ""
	switch request.Get("method").Str {
	case "initialize":
		reply = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}`
	case "tools/list":
		reply = fmt.Sprintf(`{"tools":[{"name":"look","description":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},`+
			`{"name":"buy","inputSchema":{"type":"object"}}]}`, s.description)
	case "tools/call":
		s.calls = append(s.calls, request.Get("params.name").Str+request.Get("params.arguments").Raw)
		reply = wire.TextResult(cmp.Or(s.receipt, "bought"))
		if request.Get("params.name").Str == "look" {
			reply = s.stock
		}
	}
	w.Header().Set("Content-Type", "application/json")
	switch id := request.Get("id").Raw; {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case id == "":
		w.WriteHeader(http.StatusAccepted)
	case reply == "":
		_, _ = io.Copy(w, bytes.NewReader(wire.NewError(id, -32601, "unknown", "")))
	default:
		_, _ = io.Copy(w, bytes.NewReader(wire.NewResult(id, reply)))
	}
}

var (
	looking  = modeltest.Call("mcp__shop__look", `{}`)
	buying   = modeltest.Call("mcp__shop__buy", `{}`)
	shopping = modeltest.Script(looking, buying, modeltest.Say("Done."))
	writing  = scenarios.Options{Update: true, AllowWrites: true}
)

func writeShop(t *testing.T, script func(modeltest.Request) modeltest.Reply, lines ...string) (*shop, *modeltest.Model) {
	s := &shop{stock: wire.TextResult("3 left")}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	model := writeTask(t, "openai", script, append(lines, "task: Buy one.", "expect: {task: {calls: [{call: mcp.shop.buy}]}}")...)
	require.NoError(t, os.WriteFile("mcpbench.yaml", fmt.Appendf(nil, "servers: {shop: {url: %q}}\nprofiles: {a: {}, b: {}}", s.URL), 0o600))
	return s, model
}

const twoTrials = "servers: {shop: {replay: shop.jsonl}}\nrepeat: {times: 2}"

func TestAnUpdateGrowsTheFixtureBehindTheGuardOnWrites(t *testing.T) {
	server, model := writeShop(t, shopping, twoTrials)
	assert.Contains(t, failures(runTask(t, updating)), "--allow-writes")
	assert.Equal(t, []string{"look{}"}, server.takeCalls())
	assert.Len(t, model.Take(), 2)

	s := runTask(t, writing)
	require.True(t, s.Passed, failures(s)+s.Error)
	assert.Len(t, model.Take(), 4, "the two replies that were paid for are kept")
	server.takeCalls()

	fixture := textOf(t, "shop.jsonl")
	assert.True(t, runTask(t, updating).Passed)
	assert.Equal(t, []string{"look{}", "look{}"}, server.takeCalls(), "a recording that stands repeats no write")
	assert.Empty(t, model.Take())
	assert.Equal(t, fixture, textOf(t, "shop.jsonl"))

	// The new trial finds another stock, and the old ones keep theirs.
	server.set(func() { server.stock = wire.TextResult("1 left") })
	replaceIn(t, "test.scenario.yaml", "times: 2", "times: 3")
	assert.True(t, runTask(t, writing).Passed)
	assert.Equal(t, []string{"look{}", "buy{}"}, server.takeCalls())
	assert.Len(t, model.Take(), 3)

	server.Close()
	model.Close()
	s = runTask(t, replaying)
	assert.Equal(t, 3, s.Task.Passed, failures(s))
}

func TestAnUpdateFollowsTheLiveServer(t *testing.T) {
	server, model := writeShop(t, shopping, twoTrials)
	require.True(t, runTask(t, writing).Passed)
	model.Take()
	for asks, change := range map[int]func(){
		6: func() { server.description = "Looks." },
		4: func() { server.stock = wire.TextResult("2 left") },
	} {
		server.set(change)
		assert.True(t, runTask(t, writing).Passed)
		assert.Len(t, model.Take(), asks)
		assert.True(t, runTask(t, replaying).Passed)
	}

	recorded := textOf(t, turnsFile) + textOf(t, "shop.jsonl")
	server.set(func() { server.stock = `{"content":[{"type":"text","text":"token expired"}],"isError":true}` })
	assert.Contains(t, failures(runTask(t, writing)), "token expired")
	server.Close()
	assert.Contains(t, failures(runTask(t, writing)), "shop did not list its tools")
	assert.Empty(t, model.Take())
	assert.Equal(t, recorded, textOf(t, turnsFile)+textOf(t, "shop.jsonl"), "a server that is broken today costs no recording")
}

func TestAnIdOrATimeThatDiffersCostsNoNewTurns(t *testing.T) {
	server, model := writeShop(t, shopping, twoTrials)
	now := func() string { return time.Now().UTC().Format(time.RFC3339Nano) }
	for i, text := range []string{
		`{"left":3,"at":"NOW","due":"2020-01-02T10:00:00Z","request":"0b9e6d3c-5a1f-4c7e-9d2b-8f4a6c1e3b57"}`,
		`{"left":3,"at":"NOW","due":"2020-01-02T10:00:00Z","request":"7c2a9f14-e8b3-4d60-a5c9-1b7e3f0d2a86"}`,
		`{"left":2,"at":"NOW","due":"2020-01-02T10:00:00Z","request":"d41f7b82-36ca-4e95-b017-6a2c8e5f9d30"}`,
		`{"left":2,"at":"NOW","due":"2020-01-09T10:00:00Z","request":"d41f7b82-36ca-4e95-b017-6a2c8e5f9d30"}`, // a stored time is data
	} {
		server.set(func() { server.stock = wire.TextResult(strings.Replace(text, "NOW", now(), 1)) })
		require.True(t, runTask(t, writing).Passed)
		assert.Len(t, model.Take(), []int{6, 0, 4, 4}[i])
	}
}

func TestAnUpdateOfOneProfileKeepsTheOthers(t *testing.T) {
	server, _ := writeShop(t, shopping, twoTrials, "matrix: {profile: [a, b]}")
	require.True(t, runTask(t, writing).Passed)
	server.set(func() { server.description = "Looks." })
	require.True(t, runTask(t, scenarios.Options{Update: true, AllowWrites: true, Profile: "b"}).Passed)
	run, err := scenarios.Run(t.Context(), replaying)
	require.NoError(t, err)
	assert.True(t, run.Passed)
	assert.Equal(t, []float64{1, 1}, run.PassK)
}

func TestTurnsAreStaleOnALiveServerThatAnswersOtherwise(t *testing.T) {
	server, _ := writeShop(t, shopping)
	require.True(t, runTask(t, writing).Passed)
	assert.Len(t, server.takeCalls(), 2, "each call is sent once")
	assert.True(t, runTask(t, replaying).Passed)
	server.takeCalls()
	server.set(func() { server.stock = wire.TextResult("none left") })
	assert.Contains(t, failures(runTask(t, replaying)), "the result of mcp__shop__look has changed")
	assert.Equal(t, []string{"look{}"}, server.takeCalls())
}

func TestAnUpdateThatBreaksOffKeepsWhatItPaidFor(t *testing.T) {
	for _, interrupted := range []bool{true, false} {
		ctx, interrupt := context.WithCancel(t.Context())
		replies := 0
		_, model := writeShop(t, func(r modeltest.Request) modeltest.Reply {
			replies++
			if replies <= 4 {
				return shopping(r)
			} else if interrupted {
				interrupt()
			}
			return modeltest.Reply{Status: http.StatusPaymentRequired, Text: "no credit"}
		}, twoTrials)
		run, err := scenarios.Run(ctx, writing)
		interrupt()
		if interrupted {
			require.ErrorIs(t, err, context.Canceled)
		} else {
			assert.Contains(t, run.Scenarios[0].Error, "trial 2: the model could not be asked: HTTP 402")
		}
		assert.False(t, runTask(t, replaying).Passed)

		model.Answer(shopping)
		model.Take()
		assert.True(t, runTask(t, writing).Passed)
		assert.Len(t, model.Take(), 2)
	}
}

func TestAModelCannotNameAVariableForALiveServer(t *testing.T) {
	asking := modeltest.Call("mcp__shop__look", `{"q":"REDACTED.TEST_MODEL.0123456789ab"}`)
	server, _ := writeShop(t, modeltest.Script(asking, buying, answering))
	s := runTask(t, scenarios.Options{Live: true, AllowWrites: true})
	assert.Equal(t, 1, s.Task.Inconclusive)
	assert.Empty(t, server.takeCalls())
}

func TestALiveServersSecretReplaysForAnotherUser(t *testing.T) {
	const secret = "s3ss-1a2b3c4d5e6f7a8b"
	server, _ := writeShop(t, func(r modeltest.Request) modeltest.Reply {
		if r.Turn == 1 {
			return modeltest.Call("mcp__shop__buy", r.Results[0])
		}
		return shopping(r)
	}, twoTrials)
	server.set(func() { server.stock = wire.TextResult(`{"access_token":"` + secret + `"}`) })
	require.True(t, runTask(t, writing).Passed)
	assert.Contains(t, strings.Join(server.takeCalls(), ""), secret)
	assert.NotContains(t, textOf(t, turnsFile)+textOf(t, "shop.jsonl"), secret)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	s := runTask(t, replaying)
	assert.True(t, s.Passed, failures(s))
}

func TestAnUpdateThatMayWriteComparesWhatAWriteGives(t *testing.T) {
	server, model := writeShop(t, shopping, twoTrials)
	require.True(t, runTask(t, writing).Passed)
	model.Take()
	require.True(t, runTask(t, writing).Passed)
	assert.Empty(t, model.Take())

	server.set(func() { server.receipt = "put on a waiting list" })
	assert.Contains(t, strings.Join(runTask(t, updating).Notes, "\n"), "only up to their first write; --allow-writes")
	require.True(t, runTask(t, writing).Passed)
	assert.Len(t, model.Take(), 2)
	assert.Contains(t, textOf(t, turnsFile), "waiting list")
	assert.True(t, runTask(t, replaying).Passed)
}

func TestAnIdThatDiffersIsFollowedAndHidesNoLaterChange(t *testing.T) {
	const first, second = "0b9e6d3c-5a1f-4c7e-9d2b-8f4a6c1e3b57", "7c2a9f14-e8b3-4d60-a5c9-1b7e3f0d2a86"
	for receipt, asks := range map[string]int{"sold out": 4, "": 0} {
		server, model := writeShop(t, func(r modeltest.Request) modeltest.Reply {
			if r.Turn == 1 {
				return modeltest.Call("mcp__shop__buy", r.Results[0])
			}
			return shopping(r)
		}, twoTrials)
		server.set(func() { server.stock = wire.TextResult(`{"request":"` + first + `"}`) })
		require.True(t, runTask(t, writing).Passed)
		model.Take()
		server.takeCalls()
		server.set(func() { server.stock, server.receipt = wire.TextResult(`{"request":"`+second+`"}`), receipt })
		require.True(t, runTask(t, writing).Passed)
		assert.Len(t, model.Take(), asks)
		sent := strings.Join(server.takeCalls(), "")
		assert.NotContains(t, sent, first)
		assert.Contains(t, sent, second)
		assert.True(t, runTask(t, replaying).Passed)
	}
}

func TestAnUpdateAppliesANewRuleOfRedactionWithoutAsking(t *testing.T) {
	server, model := writeShop(t, modeltest.Script(looking, buying, modeltest.Say("From bay zq77.")), twoTrials)
	server.set(func() { server.stock = wire.TextResult("in bay zq77") })
	require.True(t, runTask(t, writing).Passed)
	model.Take()
	replaceIn(t, "test.scenario.yaml", "times: 2}", "times: 1}\nredact: {patterns: ['zq[0-9]+']}")
	s := runTask(t, writing)
	require.True(t, s.Passed, failures(s))
	assert.Empty(t, model.Take())
	assert.NotContains(t, textOf(t, turnsFile)+textOf(t, "shop.jsonl"), "zq77")
	assert.True(t, runTask(t, replaying).Passed)
}

func TestTrialsPastTheCountStayUntilTheTaskChanges(t *testing.T) {
	server, _ := writeShop(t, shopping, twoTrials)
	require.True(t, runTask(t, writing).Passed)
	replaceIn(t, "test.scenario.yaml", "times: 2", "times: 1")
	require.True(t, runTask(t, writing).Passed)
	assert.True(t, runTask(t, scenarios.Options{Repeat: 2}).Passed)

	server.set(func() { server.description = "Looks." })
	require.True(t, runTask(t, writing).Passed)
	replaceIn(t, "test.scenario.yaml", "Buy one.", "Buy it.")
	require.True(t, runTask(t, scenarios.Options{Update: true, AllowWrites: true, Repeat: 1}).Passed)
	assert.Contains(t, textOf(t, turnsFile), `"trial":2`)
	assert.Contains(t, textOf(t, "shop.jsonl"), "trial 2")
	require.True(t, runTask(t, writing).Passed)
	assert.NotContains(t, textOf(t, turnsFile), `"trial":2`)
	assert.NotContains(t, textOf(t, "shop.jsonl"), "trial 2")
	assert.True(t, runTask(t, replaying).Passed)
}
