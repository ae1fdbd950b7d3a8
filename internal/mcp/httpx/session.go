package httpx

import (
	"cmp"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A session is one of a Listener's connections, with its open exchanges.
type session struct {
	listener *Listener
	// shared marks the connection of all modern clients.
	shared bool
	dial   func() error
	send   wire.Sink
	join   wire.Sink
	ended  chan struct{}
	mirror mirror
	// key and used are guarded by the listener's mutex.
	key  string
	used time.Time

	mu   sync.Mutex
	last uint64
	open []*exchange // oldest first
	// backlog holds what the server said while no stream was open.
	backlog []wire.Frame
	closing bool
	exit    *wire.Exit
}

func newSession(l *Listener, shared bool) *session {
	s := &session{listener: l, shared: shared, ended: make(chan struct{})}
	s.join = wire.Join(s.route)
	s.dial = sync.OnceValue(func() (err error) {
		if s.send, err = l.Dial(l.ctx, s.receive); err != nil {
			l.stderr.Write([]byte("mcpbench: the server could not start: " + err.Error() + "\n"))
			s.receive(wire.Frame{Kind: wire.End})
		}
		return err
	})
	return s
}

// serve gives the server a request, and returns when the response is over.
func (s *session) serve(x *exchange) {
	transparent := s.listener.Transparent
	if m := x.message(); s.shared && !transparent && m.Type == wire.Request {
		if refusal := s.mirror.check(x.r.Header, m); refusal != nil {
			reject(x.w, http.StatusBadRequest, refusal)
			return
		}
	}
	defer s.remove(x)
	if s.add(x) {
		s.send(x.frame())
	}
	if !transparent && !x.asks {
		s.acknowledge(x)
	}
	select {
	case <-x.done:
	case <-x.r.Context().Done():
		if x.close() {
			s.clientLeft(x)
		}
	}
	if s.endedBy(x) {
		s.retire()
		for _, other := range s.exchanges() {
			if !transparent || other.r.Method == http.MethodGet {
				other.close()
			}
		}
	}
	if x.broken {
		panic(http.ErrAbortHandler) // how a handler cuts the connection
	}
}

// endedBy reports whether a finished exchange was the last of its session.
func (s *session) endedBy(x *exchange) bool {
	if s.shared || x.r.Header.Get(mcp.HeaderSessionID) == "" {
		return false
	}
	return x.r.Method == http.MethodDelete && x.succeeded() || x.r.Method == http.MethodPost && x.status == http.StatusNotFound
}

// acknowledge answers a request that no message will, unless the server has.
func (s *session) acknowledge(x *exchange) {
	switch x.r.Method {
	case http.MethodGet:
		x.openStream(func() (backlog []wire.Frame) {
			s.mu.Lock()
			defer s.mu.Unlock()
			backlog, s.backlog, x.listening = s.backlog, nil, true
			return backlog
		})
	case http.MethodDelete:
		x.acknowledge(http.StatusOK)
	default:
		x.acknowledge(http.StatusAccepted)
		if m := x.message(); m.Method == cancelled && !s.shared {
			s.mu.Lock()
			asker := s.asker(m.Params.Get("requestId").Raw)
			s.mu.Unlock()
			if asker != nil && len(asker.msgs) == 1 {
				asker.finish(false)
			}
		}
	}
}

// clientLeft tells the server that a stream was closed, which cancels a modern request.
func (s *session) clientLeft(x *exchange) {
	s.send(wire.Frame{Kind: wire.Done, Exchange: x.number})
	if s.shared && !s.listener.Transparent && x.asks {
		params := `{"requestId":` + x.message().ID + `,"reason":"the client closed the stream"}`
		s.send(wire.Frame{Data: wire.NewRequest("", cancelled, params), Exchange: x.number})
	}
}

func (s *session) add(x *exchange) bool {
	s.mu.Lock()
	s.last++
	x.number, s.open = s.last, append(s.open, x)
	exit := s.exit
	s.mu.Unlock()
	if exit != nil {
		x.serverEnded(exit)
	}
	return exit == nil
}

func (s *session) remove(x *exchange) {
	s.mu.Lock()
	s.open = slices.DeleteFunc(s.open, func(open *exchange) bool { return open == x })
	last := s.closing && len(s.open) == 0
	s.closing = s.closing && !last
	s.mu.Unlock()
	if last {
		go s.end(wire.Frame{Kind: wire.End})
	}
}

func (s *session) closeWhenIdle() {
	s.mu.Lock()
	busy := len(s.open) > 0
	s.closing = busy
	s.mu.Unlock()
	if !busy {
		s.end(wire.Frame{Kind: wire.End})
	}
}

func (s *session) idle() bool { return len(s.exchanges()) == 0 }

func (s *session) exchanges() []*exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.open)
}

// numbered returns the open exchange with a number, or nil.
func (s *session) numbered(number uint64) *exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, found := slices.BinarySearchFunc(s.open, number, func(x *exchange, n uint64) int { return cmp.Compare(x.number, n) })
	if !found {
		return nil
	}
	return s.open[i]
}
