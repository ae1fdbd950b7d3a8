package httpx

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const (
	askTokenPath = "_meta.progressToken"
	tokenPath    = "progressToken"
)

// ForHTTP fits a stdio server to a Listener. It puts each message on one line,
// and gives the server's the Exchange of the request that they are about.
//
// HTTP clients may share an id or a progress token, which stdio could not tell
// apart, so the server sees a stand-in for one that is already in use.
func ForHTTP(dial wire.Dialer) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		b := &httpBridge{byID: map[string]*asked{}, byToken: map[string]*asked{}}
		toServer, err := dial(ctx, func(f wire.Frame) { toClient(b.convert(f, b.fromServer)) })
		return func(f wire.Frame) {
			if f.Kind == wire.Data {
				f.Data = oneLine(f.Data)
			}
			toServer(b.convert(f, b.fromClient))
		}, err
	}
}

type httpBridge struct {
	mu sync.Mutex
	// The requests in flight, by what the server sees.
	byID, byToken map[string]*asked
	cancelled     []*asked
	standIns      int
}

type asked struct {
	exchange uint64
	// The id and progress token of the client, and as the server sees them.
	id, token, seenID, seenToken string
}

// convert passes each message of a frame through edit, which returns its text.
func (b *httpBridge) convert(f wire.Frame, edit func(f *wire.Frame, m *wire.Message) string) wire.Frame {
	if f.Kind != wire.Data {
		return f
	}
	msgs, batch := wire.Parse(f.Data)
	texts, changed := make([]string, len(msgs)), false
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range msgs {
		texts[i] = edit(&f, &msgs[i])
		changed = changed || texts[i] != msgs[i].Raw
	}
	switch {
	case changed && batch:
		f.Data = []byte("[" + strings.Join(texts, ",") + "]")
	case changed:
		f.Data = []byte(texts[0])
	}
	return f
}

func (b *httpBridge) fromClient(f *wire.Frame, m *wire.Message) string {
	switch {
	case f.Exchange == 0:
	case m.Type == wire.Request:
		a := &asked{exchange: f.Exchange, id: m.ID, token: m.Params.Get(askTokenPath).Raw}
		a.seenID = b.claim(b.byID, a.id, a)
		if a.token != "" {
			a.seenToken = b.claim(b.byToken, a.token, a)
		}
		return setParam(withID(m, a.seenID), askTokenPath, a.token, a.seenToken)
	case m.Method == cancelled:
		id := m.Params.Get("requestId").Raw
		a := b.byID[id]
		for _, other := range b.byID {
			if other.exchange == f.Exchange {
				a = other
			}
		}
		if a != nil {
			b.cancel(a)
			return setParam(m.Raw, "requestId", id, a.seenID)
		}
	}
	return m.Raw
}

// claim files a request under a key, or under a stand-in if that is taken.
func (b *httpBridge) claim(table map[string]*asked, key string, a *asked) string {
	for table[key] != nil {
		b.standIns++
		key = fmt.Sprintf(`"mcpbench-%d"`, b.standIns)
	}
	table[key] = a
	return key
}

// cancel keeps a request's keys taken for a while: a late answer must not go
// to the next client that uses its id.
func (b *httpBridge) cancel(a *asked) {
	const mostKept = 1000
	if b.cancelled = append(b.cancelled, a); len(b.cancelled) > mostKept {
		b.release(b.cancelled[0])
		b.cancelled = b.cancelled[1:]
	}
}

func (b *httpBridge) release(a *asked) {
	if b.byID[a.seenID] == a {
		delete(b.byID, a.seenID)
		delete(b.byToken, a.seenToken)
	}
}

func (b *httpBridge) fromServer(f *wire.Frame, m *wire.Message) string {
	text, subscription := m.Raw, m.Params.Get(wire.SubscriptionPath)
	var a *asked
	switch {
	case m.Type == wire.Response:
		if a = b.byID[m.ID]; a != nil {
			b.release(a)
			if text = withID(m, a.id); a.id != a.seenID && m.Result.Get(wire.SubscriptionPath).Exists() {
				text, _ = sjson.SetRaw(text, "result."+wire.SubscriptionPath, a.id)
			}
		} else if a = b.byID[wire.RetypedID(m.ID)]; a != nil {
			b.release(a)
		}
	case subscription.Type != gjson.Null:
		if a = b.byID[subscription.Raw]; a != nil {
			text = setParam(text, wire.SubscriptionPath, a.seenID, a.id)
		}
	default:
		if a = b.byToken[m.Params.Get(tokenPath).Raw]; a != nil {
			text = setParam(text, tokenPath, a.seenToken, a.token)
		}
	}
	if a != nil {
		f.Exchange = a.exchange
	}
	return text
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
