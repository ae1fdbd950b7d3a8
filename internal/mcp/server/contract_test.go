package server_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// The tests in this file are the contract that fakes, replay and the gateway share.

const text = "result.content.0.text"

func TestAResultHasTheCallersIDAndTheFormOfItsEra(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		for _, id := range []string{"0", `"7"`, "9007199254740993", `"é\n"`} {
			reply := c.post(c.call(id, "fast")).message()
			assert.Equal(t, id, reply.Get("id").Raw)
			assert.Equal(t, "fast", reply.Get(text).Str)
			assert.True(t, !c.modern || reply.Get("result.resultType").Str == "complete", reply.Raw)
		}
		list := c.post(c.request("1", "tools/list", "")).message().Get("result")
		assert.Equal(t, `["docs__fast","docs__slow"]`, list.Get("tools.#.name").Raw)
		assert.True(t, !c.modern || list.Get("ttlMs").Exists() && list.Get("cacheScope").Exists(), list.Raw)
	})
}

func TestASlowCallHoldsUpNoOther(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		slow := c.post(c.call("1", "slow"))
		c.clock.awaitHeld(t, 1)
		assert.Equal(t, "fast", c.post(c.call("2", "fast")).message().Get(text).Str)
		c.clock.release()
		assert.Equal(t, "slow", slow.message().Get(text).Str)
	})
}

func TestABatchGetsOneArrayWithAReplyForEachRequest(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		reply := c.post(wire.Array(c.call("1", "fast"), c.request("", "notifications/x", ""), c.call(`"1"`, "fast"), "7")).message()
		if c.modern && c.closeInput == nil {
			assert.EqualValues(t, -32600, reply.Get("error.code").Int(), "modern HTTP takes one message at a time")
			assert.EqualValues(t, -32600, c.post(wire.Array(c.call("1", "fast"))).message().Get("error.code").Int())
			return
		}
		assert.ElementsMatch(t, []string{"1", `"1"`, "null"}, strings.Split(strings.Trim(reply.Get("#.id").Raw, "[]"), ","))
		assert.Equal(t, `["fast","fast"]`, reply.Get("#."+text).Raw)
		assert.Equal(t, "[-32600]", reply.Get("#.error.code").Raw)
	})
}

func TestACancelledCallIsStoppedAndNotAnswered(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		cancelled, kept := c.post(c.call("1", "slow")), c.post(c.call(`"1"`, "slow"))
		c.clock.awaitHeld(t, 2)
		c.cancel(cancelled, "1")
		c.clock.awaitHeld(t, 1)
		c.clock.release()
		assert.Equal(t, `"1"`, kept.message().Get("id").Raw)
		if c.closeInput != nil {
			c.closeInput()
		}
		assert.Equal(t, wire.End, cancelled.Next().Kind)
	})
}

func TestACancellationNamesOneRequestOfABatchByItsExactID(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		if c.modern || strings.Contains(t.Name(), "fault") {
			t.Skip("batches are of the legacy era, and faults pass them by")
		}
		cancel := func(id string) string { return c.request("", "notifications/cancelled", wire.Object("requestId", id)) }
		ends := func(r *response) {
			if c.closeInput == nil {
				assert.Equal(t, wire.End, r.Next().Kind)
			}
		}
		batch := c.post(wire.Array(c.call("1", "slow"), c.call("2", "slow")))
		c.clock.awaitHeld(t, 2)
		c.post(wire.Array(c.request("", "notifications/x", ""), cancel(`"2"`), cancel("1")))
		c.clock.awaitHeld(t, 1)
		c.clock.release()
		assert.Equal(t, "[2]", batch.message().Get("#.id").Raw)
		ends(batch)

		batch = c.post(wire.Array(c.call("3", "slow"), c.call("4", "fast"), cancel("3")))
		assert.Equal(t, "[4]", batch.message().Get("#.id").Raw)
		ends(batch)

		lone := c.post(c.call("5", "slow"))
		c.clock.awaitHeld(t, 1)
		ends(c.post(cancel(`"5"`)))
		c.clock.release()
		assert.Equal(t, "slow", lone.message().Get(text).Str)
	})
}

func TestTheIDOfACancelledCallCanBeUsedAgain(t *testing.T) {
	for name, start := range subjects {
		c := newHeldClock()
		faults := fault.NewInjector([]fault.Rule{{Do: "lost_reply", Tool: "docs__slow"}}, 0, c, nil)
		p := mcptest.Dial(t.Context(), t, c, faults.Wrap("docs")(start(t, c, longDelay)))
		p.Call("1", "docs__slow", "")
		c.awaitHeld(t, 1)
		p.Send(wire.Frame{Data: wire.NewRequest("", "notifications/cancelled", `{"requestId":1}`)})
		p.Call("1", "docs__fast", "")
		assert.Contains(t, p.Line(), `"fast"`, name)
	}
}

func TestOneOfTwoStatelessClientsWithOneIDHangsUp(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		if !c.modern || c.closeInput != nil {
			t.Skip("only modern HTTP has clients that share a connection")
		}
		for _, leaves := range []int{0, 1} {
			var clients [2]*response
			for i := range clients {
				clients[i] = c.post(c.call("1", "slow"))
				c.clock.awaitHeld(t, i+1)
			}
			c.post(c.request("", "notifications/cancelled", `{"requestId":1}`)).Await(wire.End) // from a third client
			clients[leaves].hangUp()
			c.clock.awaitHeld(t, 1)
			assert.Equal(t, "fast", c.post(c.call("1", "fast")).message().Get(text).Str)
			c.clock.release()
			assert.Equal(t, "slow", clients[1-leaves].message().Get(text).Str)
		}
	})
}

func TestAnOrderlyEndWaitsForTheRepliesThatAreDue(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		if c.closeInput == nil {
			t.Skip("only stdio has an input to close")
		}
		output := c.post(c.call("1", "slow"))
		c.clock.awaitHeld(t, 1)
		c.closeInput()
		c.clock.release()
		assert.Equal(t, "slow", output.message().Get(text).Str)
		assert.Equal(t, wire.End, output.Next().Kind)
	})
}

func TestASubscriptionIsAcknowledgedAndEndsWithAResult(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		stream := c.post(c.request(`"s"`, "subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`))
		first := stream.message()
		if !c.modern {
			assert.EqualValues(t, -32601, first.Get("error.code").Int())
			return
		}
		assert.Equal(t, "notifications/subscriptions/acknowledged", first.Get("method").Str)
		assert.Equal(t, `"s"`, first.Get("params."+wire.SubscriptionPath).Raw)
		if c.closeInput != nil {
			c.closeInput()
			last := stream.message()
			for last.Get("method").Exists() { // the gateway announces its server's start
				last = stream.message()
			}
			assert.Equal(t, `"s"`, last.Get("result."+wire.SubscriptionPath).Raw)
		}
	})
}

func TestBadInputGetsItsErrorAndTheSessionLives(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		good := c.call("1", "fast")
		type refusal struct {
			id   string
			code int64
		}
		cases := map[string]refusal{
			`{"id":1,`:             {"null", -32700},
			`[]`:                   {"null", -32600},
			`7`:                    {"null", -32600},
			c.call("null", "fast"): {"null", -32600},
			c.call("{}", "fast"):   {"null", -32600},
			strings.Replace(good, `"2.0"`, `"1.0"`, 1):                   {"1", -32600},
			strings.Replace(good, `"jsonrpc":"2.0",`, "", 1):             {"1", -32600},
			strings.Replace(good, `"name"`, `"arguments":"x","name"`, 1): {"1", -32602},
		}
		if c.modern {
			cases[strings.Replace(good, "2026-07-28", "2099-01-01", 1)] = refusal{"1", -32022}
			cases[strings.Replace(good, "2026-07-28", "2025-11-25", 1)] = refusal{"1", -32022}
			cases[strings.Replace(good, "clientCapabilities", "other", 1)] = refusal{"1", -32602}
			cases[c.request("1", "ping", "")] = refusal{"1", -32601}
			cases[c.request("1", "initialize", "")] = refusal{"1", -32601}
		} else {
			cases[`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":3}`] = refusal{"1", -32600}
			cases[`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":[1]}`] = refusal{"1", -32600}
			cases[c.request("1", "server/discover", "")] = refusal{"1", -32601}
		}
		for line, want := range cases {
			reply := c.post(line).message()
			assert.Equal(t, want, refusal{reply.Get("id").Raw, reply.Get("error.code").Int()}, line)
		}
		assert.Equal(t, "fast", c.post(wire.BOM+good+"\r").message().Get(text).Str)
	})
}

func TestAnUnsupportedRevisionIsRefusedWithOnesThatWork(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		if !c.modern {
			t.Skip("a legacy client is offered another revision in the handshake")
		}
		probe := c.request("1", "server/discover", "")
		data := c.post(strings.Replace(probe, "2026-07-28", "2099-01-01", 1)).message().Get("error.data")
		assert.JSONEq(t, `{"supported":["2026-07-28"],"requested":"2099-01-01"}`, data.Raw)
		assert.Contains(t, c.post(probe).message().Get("result.supportedVersions").Raw, "2026-07-28")
	})
}

func TestASignalEndsTheSessionAndItsCallsAtOnce(t *testing.T) {
	for name, bare := range subjects {
		for _, start := range []subject{bare, behindAFault(bare)} {
			c := newHeldClock()
			p := mcptest.Dial(t.Context(), t, c, start(t, c, longDelay))
			p.Call("1", "docs__slow", "")
			c.awaitHeld(t, 1)
			p.Send(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGTERM"}})
			require.Equal(t, wire.Frame{Kind: wire.End, Exit: wire.KilledBy("SIGTERM")}, p.Next(), name)
			c.awaitHeld(t, 0)
		}
	}
}
