package fakes

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A conn is one session with a fake.
type conn struct {
	*Server
	out *wire.Outbox

	// open holds, by id, the calls whose answer is due after a wait.
	open map[string][]*call
	// asking and listening hold the calls that wait for the client's answer,
	// and the subscriptions.
	asking, listening []*call
	questions         int
	// capabilities is what a legacy client declared, once it has.
	capabilities *gjson.Result
	// due counts the calls that are not yet answered or cancelled.
	due     int
	closing bool
}

func (c *conn) receive(f wire.Frame) {
	switch f.Kind {
	case wire.Data:
		c.receiveData(&f)
	case wire.Done:
		// Closing its stream cancels a modern request, and not a legacy one.
		c.cancel(func(k *call) bool { return k.modern && k.exchange == f.Exchange })
	case wire.End:
		c.close(f.Exit)
	}
}

func (c *conn) receiveData(f *wire.Frame) {
	msgs, isBatch := wire.Parse(f.Data)
	var b *wire.Batch
	if isBatch {
		b = new(wire.Batch)
		b.Expect() // so that it is not sent before its last request is read
	}
	for i := range msgs {
		switch m := &msgs[i]; {
		case m.Raw == "":
		case m.Type == wire.Response:
			c.answered(m)
		case m.Method == "notifications/cancelled":
			id := m.Params.Get("requestId").Raw
			c.cancel(func(k *call) bool { return k.ID == id })
		case m.Type != wire.Notification:
			c.newCall(m, f.Exchange, b).serve()
		}
	}
	if isBatch {
		c.deliver(b, f.Exchange, nil)
	}
}

// deliver sends an answer, which is nil for a call that was cancelled.
func (c *conn) deliver(b *wire.Batch, exchange uint64, answer []byte) {
	if answer = b.Add(answer); answer != nil {
		c.out.Send(wire.Frame{Data: answer, Exchange: exchange})
	}
}

// pinned returns the answer to a request of an era that the fake does not speak.
func (c *conn) pinned(k *call) []byte {
	switch protocol := c.spec.protocol; {
	case protocol == "" || k.Type != wire.Request:
	case protocol != "modern" && !mcp.IsModernProtocol(protocol):
		if k.modern = false; k.Method == "server/discover" {
			return wire.NewError(k.ID, mcp.METHOD_NOT_FOUND, "Method not found", "")
		}
	case !k.modern:
		data := wire.Object("supported", `["`+mcp.LATEST_PROTOCOL_VERSION+`"]`, "requested", cmp.Or(k.Params.Get("protocolVersion").Raw, `""`))
		return wire.NewError(k.ID, mcp.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version", data)
	}
	return nil
}

// byCore returns the answer of mcp-go's server, or nil if it has none.
func (c *conn) byCore(k *call) []byte {
	ctx, request := context.Background(), k.Raw
	switch protocol := c.spec.protocol; {
	case protocol == "":
	case k.modern:
		ctx = mcpserver.WithSupportedProtocolVersions(ctx, []string{mcp.LATEST_PROTOCOL_VERSION})
	case k.Method == "initialize" && protocol != "legacy":
		request, _ = sjson.Set(request, "params.protocolVersion", protocol) // the path is valid
	}
	response := c.spec.core().HandleMessage(ctx, json.RawMessage(request))
	if response == nil {
		return nil
	}
	answer, err := json.Marshal(response)
	if err != nil {
		return wire.NewError(cmp.Or(k.ID, "null"), mcp.INTERNAL_ERROR, err.Error(), "")
	}
	if k.Method == "initialize" {
		c.mu.Lock()
		c.capabilities = new(k.Params.Get("capabilities"))
		c.mu.Unlock()
	}
	if k.Type == wire.Request { // the id keeps its own spelling
		msgs, _ := wire.Parse(answer)
		return msgs[0].WithID(k.ID)
	}
	return answer
}

// announce tells the client that the tool list changed.
func (c *conn) announce() {
	c.mu.Lock()
	legacy, listening := c.capabilities != nil, slices.Clone(c.listening)
	c.mu.Unlock()
	if legacy {
		c.out.Send(wire.Frame{Data: wire.ToolsChanged("")})
	}
	for _, k := range listening {
		k.notify(wire.ToolsChanged(k.ID))
	}
}

// answered takes the client's answer to a question.
func (c *conn) answered(m *wire.Message) {
	c.mu.Lock()
	asked := extract(&c.asking, func(k *call) bool { return k.question == m.ID })
	c.mu.Unlock()
	for _, k := range asked {
		if m.Error.Exists() {
			k.succeed(wire.ToolFailure("the client did not answer: " + m.Error.Get("message").Str))
			continue
		}
		k.values.answer = m.Result
		k.work()
	}
}

// cancel drops the calls that match, which are then never answered.
func (c *conn) cancel(match func(*call) bool) {
	c.mu.Lock()
	dropped := append(extract(&c.asking, match), extract(&c.listening, match)...)
	for _, calls := range c.open {
		for _, k := range slices.Clone(calls) {
			if match(k) && k.release() {
				dropped = append(dropped, k)
			}
		}
	}
	c.mu.Unlock()
	for _, k := range dropped {
		k.answer(nil)
	}
}

// close ends the session once the answers still due have gone, or at once
// after a signal.
func (c *conn) close(signal *wire.Exit) {
	if signal != nil {
		c.end(wire.KilledBy(signal.Signal))
		return
	}
	// A question can no longer be answered, and a subscription is never due.
	c.cancel(func(k *call) bool { return k.stop == nil })
	c.mu.Lock()
	c.closing = true
	c.mu.Unlock()
	c.endIfDone()
}

func (c *conn) endIfDone() {
	c.mu.Lock()
	done := c.closing && c.due == 0
	c.mu.Unlock()
	if done {
		c.end(&wire.Exit{})
	}
}

func (c *conn) end(exit *wire.Exit) {
	c.mu.Lock()
	for _, calls := range c.open {
		for _, k := range calls {
			k.stop()
		}
	}
	clear(c.open)
	c.conns = slices.DeleteFunc(c.conns, func(other *conn) bool { return other == c })
	c.mu.Unlock()
	c.out.Send(wire.Frame{Kind: wire.End, Exit: exit})
}

// extract removes from a list, and returns, the items that match.
func extract[T any](list *[]T, match func(T) bool) (found []T) {
	*list = slices.DeleteFunc(*list, func(item T) bool {
		if match(item) {
			found = append(found, item)
			return true
		}
		return false
	})
	return found
}
