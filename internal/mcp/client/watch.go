package client

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const methodListen = "subscriptions/listen"

// toolsFreshness says whether the latest tool list can still be relied on.
type toolsFreshness struct {
	// expiry is when the list's ttlMs runs out, if it had one.
	expiry  time.Duration
	expires bool
	// watched is set while a subscription is open, and missed from the end of
	// one to the start of the next.
	watched, missed bool
}

// ToolsStale reports whether the tools should be listed again before they are
// used: the list's ttlMs has run out, and no subscription would tell of a change.
func (s *Session) ToolsStale() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools.expires && !s.tools.watched && s.opts.Clock.Now() >= s.tools.expiry
}

// notePage takes the ttlMs of a page. The page that runs out first decides.
func (s *Session) notePage(result string, first bool) {
	const longest = 365 * 24 * time.Hour
	if !s.Modern() {
		return
	}
	ttl := min(max(gjson.Get(result, "ttlMs").Int(), 0), longest.Milliseconds())
	expiry := s.opts.Clock.Now() + time.Duration(ttl)*time.Millisecond
	s.mu.Lock()
	defer s.mu.Unlock()
	if first || expiry < s.tools.expiry {
		s.tools.expiry, s.tools.expires = expiry, true
	}
}

// WatchTools asks a modern server to announce changes to its tool list, which
// a legacy one does unasked. A subscription that ends is opened again, and
// Notified is then told that the list changed, as it may have meanwhile.
func (s *Session) WatchTools() {
	if tools := s.Info.Capabilities.Tools; s.Modern() && tools != nil && tools.ListChanged {
		first := s.subscribe()
		s.opts.Clock.Go(func() { s.keepSubscribed(first) })
	}
}

func (s *Session) subscribe() *roundTrip {
	return s.begin(&Request{Method: methodListen}, `{"notifications":{"toolsListChanged":true}}`, clock.Forever)
}

func (s *Session) keepSubscribed(t *roundTrip) {
	const shortest, longest = time.Second, 30 * time.Second
	for delay := shortest; ; t = s.subscribe() {
		began := s.opts.Clock.Now()
		if err := t.done.Wait(context.Background(), clock.Forever); err != nil {
			return
		}
		s.mu.Lock()
		s.tools.watched, s.tools.missed = false, true
		s.mu.Unlock()
		if t.call.Error != "" && t.status < http.StatusInternalServerError && t.call.Outcome != trace.Limited { // the server has no subscriptions
			return
		}
		if s.opts.Clock.Now()-began > longest {
			delay = shortest
		}
		if err := s.ended.Wait(context.Background(), delay); !errors.Is(err, clock.ErrTimeout) {
			return
		}
		delay = min(2*delay, longest)
	}
}

// subscribed takes the server's acknowledgement of a subscription.
func (s *Session) subscribed(m *wire.Message) {
	if !m.Params.Get("notifications.toolsListChanged").Bool() {
		return
	}
	s.mu.Lock()
	missed := s.tools.missed
	s.tools.watched, s.tools.missed = true, false
	s.mu.Unlock()
	if missed && s.opts.Notified != nil {
		changed, _ := wire.Parse(wire.NewRequest("", "notifications/tools/list_changed", ""))
		s.opts.Notified(changed[0])
	}
}

// unsubscribed takes a server's cancellation, which is one way to end a subscription.
func (s *Session) unsubscribed(id string) {
	t := s.take(func() *wire.Pending[*roundTrip] {
		if request := s.requests.Oldest(id); request != nil && request.Value.req.Method == methodListen {
			return request
		}
		return nil
	})
	if t != nil {
		t.done.Open()
	}
}
