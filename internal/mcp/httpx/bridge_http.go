package httpx

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Where a progress token stands in the params of a request, and of a notification.
const (
	requestTokenPath  = "_meta.progressToken"
	progressTokenPath = "progressToken"
)

// ForHTTP fits a stdio server to a Listener. It puts each message on one line,
// and gives the server's the Exchange of the request that they are about.
//
// HTTP clients may share an id or a progress token, which stdio could not tell
// apart, so the server sees a substitute for one that is already in use.
func ForHTTP(dial wire.Dialer) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		b := &httpBridge{byServerToken: map[string]*bridgedRequest{}}
		toServer, err := dial(ctx, b.editing(b.fromServer, toClient))
		edited := b.editing(b.fromClient, toServer)
		return func(f wire.Frame) {
			if f.Kind == wire.Data {
				f.Data = oneLine(f.Data)
			}
			edited(f)
		}, err
	}
}

type httpBridge struct {
	mu sync.Mutex
	// byClientID holds the requests in flight as their clients name them.
	byClientID wire.InFlight[*bridgedRequest]
	// These hold them as the server does, and the latest cancelled ones too.
	byServerID    wire.InFlight[*bridgedRequest]
	byServerToken map[string]*bridgedRequest
	cancelled     []*bridgedRequest
	substitutes   int
	// shared is set by the first modern request, since any client may send one.
	shared bool
}

type bridgedRequest struct {
	client, server           *wire.Pending[*bridgedRequest]
	clientToken, serverToken string
}

// An editFunc returns the text to send for a message of a frame, if any. It may
// set the frame's exchange, and runs with the bridge's mutex held.
type editFunc func(*wire.Frame, *wire.Message) (text string, send bool)

// editing returns a sink that passes each message through edit on its way to next.
func (b *httpBridge) editing(edit editFunc, next wire.Sink) wire.Sink {
	return func(f wire.Frame) {
		if f.Kind != wire.Data {
			next(f)
			return
		}
		msgs, batch := wire.Parse(f.Data)
		var texts []string
		changed := false
		b.mu.Lock()
		for i := range msgs {
			text, send := edit(&f, &msgs[i])
			if send {
				texts = append(texts, text)
			}
			changed = changed || !send || text != msgs[i].Raw
		}
		b.mu.Unlock()
		switch {
		case len(texts) == 0:
			return
		case changed && batch:
			f.Data = []byte(wire.Array(texts...))
		case changed:
			f.Data = []byte(texts[0])
		}
		next(f)
	}
}

func (b *httpBridge) fromClient(f *wire.Frame, m *wire.Message) (text string, send bool) {
	switch {
	case f.Exchange == 0:
	case m.Cancels() != "":
		r := b.cancel(f.Exchange, m.Cancels())
		if r == nil { // its request is over, and the id may have passed to another client
			return m.Raw, !b.shared
		}
		return setParam(m.Raw, "requestId", r.client.ID, r.server.ID), true
	case m.Type == wire.Request:
		r := b.add(f.Exchange, m)
		return setParam(withID(m, r.server.ID), requestTokenPath, r.clientToken, r.serverToken), true
	}
	return m.Raw, true
}

func (b *httpBridge) add(exchange uint64, m *wire.Message) *bridgedRequest {
	// The copies let a large request be freed before its entry is.
	r := &bridgedRequest{clientToken: strings.Clone(m.Params.Get(requestTokenPath).Raw)}
	r.client = b.byClientID.Add(exchange, strings.Clone(m.ID), r)
	r.client.Stateless = m.Modern()
	b.shared = b.shared || r.client.Stateless
	r.server = b.byServerID.Add(0, b.unused(r.client.ID, func(id string) bool { return b.byServerID.Oldest(id) != nil }), r)
	if r.clientToken != "" {
		r.serverToken = b.unused(r.clientToken, func(token string) bool { return b.byServerToken[token] != nil })
		b.byServerToken[r.serverToken] = r
	}
	return r
}

// unused returns an id or a token, or a substitute if it is taken.
func (b *httpBridge) unused(name string, taken func(string) bool) string {
	for taken(name) {
		b.substitutes++
		name = wire.Quote("mcpbench-" + strconv.Itoa(b.substitutes))
	}
	return name
}

// cancel returns the request that a cancellation names, or nil. Its id and token
// stay taken for a while: neither a late answer nor the cancellation itself,
// which may be overtaken on its way, must meet the next request to use them.
func (b *httpBridge) cancel(exchange uint64, id string) *bridgedRequest {
	const mostKept = 1000
	named := b.byClientID.Cancelled(exchange, id)
	if len(named) == 0 {
		return nil
	}
	r := cmp.Or(b.byClientID.Find(exchange, id), named[0]).Value
	b.byClientID.Remove(r.client)
	b.cancelled = append(b.cancelled, r)
	if len(b.cancelled) > mostKept {
		b.release(b.cancelled[0])
		b.cancelled = b.cancelled[1:]
	}
	return r
}

func (b *httpBridge) release(r *bridgedRequest) {
	b.byServerID.Remove(r.server)
	delete(b.byServerToken, r.serverToken)
}

func (b *httpBridge) fromServer(f *wire.Frame, m *wire.Message) (text string, send bool) {
	r, text := b.restore(m)
	if r == nil {
		return m.Raw, true
	}
	f.Exchange = r.client.Exchange
	if m.Type == wire.Response {
		wasInFlight := b.byClientID.Remove(r.client)
		if wasInFlight {
			b.release(r)
		}
	}
	return text, true
}

// restore returns the request that a server's message is about, if any, and the
// message with the client's own id or token.
func (b *httpBridge) restore(m *wire.Message) (*bridgedRequest, string) {
	if m.Type == wire.Response {
		answered := b.byServerID.Answered(0, m.ID)
		if answered == nil {
			return nil, ""
		}
		r, text := answered.Value, m.Raw
		if r.client.ID != r.server.ID {
			text = withID(m, r.client.ID)
			if m.Result.Get(wire.SubscriptionPath).Exists() {
				text, _ = sjson.SetRaw(text, "result."+wire.SubscriptionPath, r.client.ID) // it fails only on a bad path
			}
		}
		return r, text
	}
	if id := m.Params.Get(wire.SubscriptionPath); id.Type != gjson.Null {
		listen := b.byServerID.Oldest(id.Raw)
		if listen == nil {
			return nil, ""
		}
		return listen.Value, setParam(m.Raw, wire.SubscriptionPath, listen.ID, listen.Value.client.ID)
	}
	r := b.byServerToken[m.Params.Get(progressTokenPath).Raw]
	if r == nil {
		return nil, ""
	}
	return r, setParam(m.Raw, progressTokenPath, r.serverToken, r.clientToken)
}

func withID(m *wire.Message, id string) string {
	if id == m.ID {
		return m.Raw
	}
	return string(m.WithID(id))
}

// setParam changes the value at a path under params from old to value.
func setParam(message, path, old, value string) string {
	if value != old {
		message, _ = sjson.SetRaw(message, "params."+path, value) // it fails only on a bad path
	}
	return message
}
