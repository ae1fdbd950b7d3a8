package httpx

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var (
	modernCall   = mcptest.Request("1", "tools/list", "{"+mcptest.ModernMeta+"}")
	cancellation = mcptest.Request("", "notifications/cancelled", `{"requestId":1}`)
)

// twoClients is two stateless clients whose requests, both with id 1, have reached the server.
type twoClients struct {
	url    string
	server *mcptest.Peer
	calls  [2]*call
	seen   [2]wire.Frame
}

// forTwoClients runs a test on a Listener, alone and in front of a stdio server,
// with each of the clients in turn as the one that leaves.
func forTwoClients(t *testing.T, test func(t *testing.T, c *twoClients, leaves, stays int)) {
	t.Parallel()
	for name, wrap := range map[string]func(wire.Dialer) wire.Dialer{
		"listener": func(dial wire.Dialer) wire.Dialer { return dial }, "bridge": ForHTTP,
	} {
		for leaves, which := range []string{"first", "second"} {
			t.Run(name+"/"+which, func(t *testing.T) {
				dial, conns := standIn(t)
				c := &twoClients{url: serve(t, &Listener{Dial: wrap(dial)}) + Path}
				for i := range c.calls {
					c.calls[i] = startModern(t, c.url, "1", "tools/list")
					if i == 0 {
						c.server = mcptest.Take(t, conns)
					}
					c.seen[i] = c.server.Await(wire.Data)
					if name == "bridge" { // stdio has no exchanges
						c.seen[i].Exchange = 0
					}
				}
				test(t, c, leaves, 1-leaves)
			})
		}
	}
}

func (c *twoClients) id(i int) string { return wire.JSON(c.seen[i].Data).Get("id").Raw }

func (c *twoClients) answer(i int, text string) {
	c.server.Say(c.seen[i].Exchange, mcptest.Result(c.id(i), wire.Quote(text)))
}

func TestAClientThatHangsUpCancelsOnlyItsOwnRequest(t *testing.T) {
	forTwoClients(t, func(t *testing.T, c *twoClients, leaves, stays int) {
		c.calls[leaves].cancel()
		f := c.server.Await(wire.Data)
		assert.Equal(t, c.id(leaves), wire.JSON(f.Data).Get("params.requestId").Raw)
		if c.id(leaves) == c.id(stays) {
			assert.Equal(t, c.seen[leaves].Exchange, f.Exchange)
		}
		c.answer(leaves, "late")
		c.answer(stays, "yours")
		assert.Equal(t, mcptest.Result("1", `"yours"`), c.calls[stays].body())
	})
}

func TestAPostedCancellationNeverReachesAnotherClientsRequest(t *testing.T) {
	forTwoClients(t, func(t *testing.T, c *twoClients, leaves, stays int) {
		cancel := func() {
			for body, status := range map[string]int{cancellation: http.StatusAccepted, "[" + cancellation + "]": http.StatusBadRequest} {
				require.Equal(t, status, startPost(t, c.url, body, "Mcp-Protocol-Version", "2026-07-28").status())
			}
			assert.Empty(t, c.server.Unread())
		}
		cancel()
		c.answer(leaves, "mine")
		assert.Equal(t, mcptest.Result("1", `"mine"`), c.calls[leaves].body())
		cancel() // the only request with that id is the other client's
		c.answer(stays, "yours")
		assert.Equal(t, mcptest.Result("1", `"yours"`), c.calls[stays].body())
	})
}

func TestARepeatedReplyNeverReachesAnotherClient(t *testing.T) {
	forTwoClients(t, func(t *testing.T, c *twoClients, leaves, stays int) {
		c.answer(leaves, "mine")
		c.answer(leaves, "mine again")
		c.answer(stays, "yours")
		assert.Equal(t, mcptest.Result("1", `"yours"`), c.calls[stays].body())
	})
}

func TestBridgeDropsACancellationWhoseIDHasPassedToAnotherClient(t *testing.T) {
	t.Parallel()
	dial, conns := standIn(t)
	listener, server := mcptest.DialReal(t, ForHTTP(dial)), mcptest.Take(t, conns)
	listener.Say(1, modernCall)
	server.Say(0, mcptest.Result("1", "{}"))
	listener.Say(2, modernCall)
	assert.Equal(t, []string{modernCall, modernCall}, []string{server.Line(), server.Line()})

	listener.Say(1, cancellation) // its client hung up as the reply came
	listener.Say(3, cancellation)
	assert.Empty(t, server.Unread())
}

func TestBridgeKeepsACancelledIDFromTheNextClient(t *testing.T) {
	t.Parallel()
	dial, conns := standIn(t)
	listener, server := mcptest.DialReal(t, ForHTTP(dial)), mcptest.Take(t, conns)
	listener.Say(1, modernCall)
	listener.Say(1, cancellation)
	assert.Equal(t, []string{modernCall, cancellation}, []string{server.Line(), server.Line()})
	server.Say(0, mcptest.Result("1", "{}"))

	listener.Say(2, modernCall)
	assert.NotEqual(t, "1", wire.JSON([]byte(server.Line())).Get("id").Raw)
}

func TestBridgePassesOnEveryCancellationOfALegacySession(t *testing.T) {
	t.Parallel()
	dial, conns := standIn(t)
	listener, server := mcptest.DialReal(t, ForHTTP(dial)), mcptest.Take(t, conns)
	for i, line := range []string{mcptest.Request("1", "ping", ""), cancellation, cancellation} {
		listener.Say(uint64(i+1), line)
		assert.Equal(t, line, server.Line())
	}
}
