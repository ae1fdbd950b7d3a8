package httpx

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// codeUnanswered is the JSON-RPC error code for a request that HTTP failed to
// get answered. It lies outside the range that the protocol reserves.
const codeUnanswered = -31502

// ForStdio fits an HTTP server to a client on stdio, which has no way to see a
// status: a request whose exchange fails gets a JSON-RPC error. Each message
// reaches the client on one line, and what is not a message does not.
func ForStdio(dial wire.Dialer) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		b := &stdioBridge{toClient: toClient, open: map[uint64]*bridged{}}
		toServer, err := dial(ctx, wire.Join(b.receive))
		return func(f wire.Frame) {
			if f.Kind == wire.Data {
				f.Exchange = b.begin(f.Data)
			}
			toServer(f)
		}, err
	}
}

type stdioBridge struct {
	toClient wire.Sink

	mu   sync.Mutex
	last uint64
	open map[uint64]*bridged
}

type bridged struct {
	waiting []string
	status  int
	detail  string
}

func (b *stdioBridge) begin(data []byte) uint64 {
	msgs, _ := wire.Parse(data)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last++
	if ids := requestIDs(msgs); ids != nil {
		b.open[b.last] = &bridged{waiting: ids}
	} else if msgs[0].Method == cancelled {
		b.settle(0, msgs[0].Params.Get("requestId").Raw)
	}
	return b.last
}

// settle notes that a request needs no answer from us. The caller holds b.mu.
func (b *stdioBridge) settle(exchange uint64, id string) {
	strike := func(n uint64) bool {
		x := b.open[n]
		if x == nil {
			return false
		}
		before := len(x.waiting)
		x.waiting = slices.DeleteFunc(x.waiting, func(w string) bool { return w == id || w == wire.RetypedID(id) })
		if len(x.waiting) == 0 {
			delete(b.open, n)
		}
		return len(x.waiting) < before
	}
	if strike(exchange) {
		return
	}
	for n := range b.open {
		if strike(n) {
			return
		}
	}
}

func (b *stdioBridge) receive(f wire.Frame) {
	for _, out := range b.translate(f) {
		b.toClient(out)
	}
}

func (b *stdioBridge) translate(f wire.Frame) (out []wire.Frame) {
	var msgs []wire.Message
	if f.Kind == wire.Data {
		msgs, _ = wire.Parse(f.Data)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	x := cmp.Or(b.open[f.Exchange], &bridged{})
	switch f.Kind {
	case wire.Head:
		x.status = cmp.Or(f.HTTP, &wire.HTTP{}).Status
	case wire.Data:
		if m := &msgs[0]; m.Type == wire.Invalid || m.Type == wire.Response && !slices.Contains(x.waiting, m.ID) && x.status >= http.StatusBadRequest {
			x.detail = m.Error.Get("message").Str
			return nil
		}
		for i := range msgs {
			if msgs[i].Type == wire.Response {
				b.settle(f.Exchange, msgs[i].ID)
			}
		}
		return []wire.Frame{{Data: oneLine(f.Data)}}
	case wire.Done:
		if x.status != http.StatusAccepted { // or the answer comes on another stream
			delete(b.open, f.Exchange)
			return x.errors(x.reason())
		}
	case wire.End:
		for _, x := range b.open {
			out = append(out, x.errors("the connection ended: "+f.Ending().String())...)
		}
		return append(out, f)
	case wire.Stderr:
		return []wire.Frame{f}
	}
	return nil
}

func (x *bridged) reason() string {
	if x.status < http.StatusMultipleChoices {
		return "the HTTP response ended without an answer"
	}
	reason := "HTTP " + strconv.Itoa(x.status) + " " + http.StatusText(x.status)
	if x.detail != "" {
		reason += ": " + x.detail
	}
	return reason
}

func (x *bridged) errors(reason string) (out []wire.Frame) {
	for _, id := range x.waiting {
		out = append(out, wire.Frame{Data: wire.NewError(id, codeUnanswered, reason, "")})
	}
	return out
}

// oneLine drops the line ends from JSON, where they can only be spacing.
func oneLine(data []byte) []byte {
	for _, end := range []byte("\r\n") {
		if bytes.IndexByte(data, end) >= 0 {
			data = bytes.ReplaceAll(data, []byte{end}, nil)
		}
	}
	return data
}
