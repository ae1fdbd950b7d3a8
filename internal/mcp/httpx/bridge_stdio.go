package httpx

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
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
		b := new(stdioBridge)
		toServer, err := dial(ctx, wire.Join(func(f wire.Frame) {
			for _, translated := range b.fromServer(f) {
				toClient(translated)
			}
		}))
		return func(f wire.Frame) {
			if f.Kind == wire.Data {
				f.Exchange = b.fromClient(f.Data)
			}
			toServer(f)
		}, err
	}
}

type stdioBridge struct {
	mu           sync.Mutex
	lastExchange uint64
	requests     wire.InFlight[*httpOutcome]
}

// An httpOutcome is what is known of the response to the requests of one exchange.
type httpOutcome struct {
	status int
	detail string
}

// fromClient returns the exchange for a line.
func (b *stdioBridge) fromClient(line []byte) uint64 {
	msgs, _ := wire.Parse(line)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastExchange++
	addRequests(&b.requests, b.lastExchange, msgs, new(httpOutcome))
	for i := range msgs {
		if id := msgs[i].Cancels(); id != "" {
			b.requests.Remove(b.requests.Answered(0, id))
		}
	}
	return b.lastExchange
}

// fromServer returns what the client gets for a frame.
func (b *stdioBridge) fromServer(f wire.Frame) []wire.Frame {
	var msgs []wire.Message
	if f.Kind == wire.Data {
		msgs, _ = wire.Parse(f.Data)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	outcome := new(httpOutcome)
	if request := b.requests.FirstOn(f.Exchange); request != nil {
		outcome = request.Value
	}
	switch f.Kind {
	case wire.Head:
		outcome.status = cmp.Or(f.HTTP, &wire.HTTP{}).Status
	case wire.Data:
		m := &msgs[0]
		isRefusal := m.Type == wire.Response && outcome.status >= http.StatusBadRequest && b.requests.Find(f.Exchange, m.ID) == nil
		if m.Type == wire.Invalid || isRefusal {
			outcome.detail = cmp.Or(outcome.detail, m.Error.Get("message").Str)
			return nil
		}
		for i := range msgs {
			if id := msgs[i].ID; msgs[i].Type == wire.Response {
				// A reply with no id answers none: a client on stdio could not tell which.
				b.requests.Remove(cmp.Or(b.requests.Find(f.Exchange, id), b.requests.Answered(0, id)))
			}
		}
		return []wire.Frame{{Data: oneLine(f.Data)}}
	case wire.Done:
		if outcome.status != http.StatusAccepted { // or the answer comes on another stream
			return errorsFor(b.requests.RemoveOn(f.Exchange), outcome.String())
		}
	case wire.End:
		return append(errorsFor(b.requests.All(), "the connection ended: "+f.Ending().String()), f)
	case wire.Stderr:
		outcome.detail = strings.TrimSpace(strings.TrimPrefix(string(f.Data), warningLabel))
		return []wire.Frame{f}
	}
	return nil
}

func (o *httpOutcome) String() string {
	if o.status < http.StatusMultipleChoices {
		return "the HTTP response ended without an answer"
	}
	text := "HTTP " + strconv.Itoa(o.status) + " " + http.StatusText(o.status)
	if o.detail != "" {
		text += ": " + o.detail
	}
	return text
}

func errorsFor(requests []*wire.Pending[*httpOutcome], reason string) (frames []wire.Frame) {
	for _, request := range requests {
		frames = append(frames, wire.Frame{Data: wire.NewError(request.ID, codeUnanswered, reason, "")})
	}
	return frames
}
