package fakes

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Server is a running fake. Its connections share its state: which replies
// are used up, and which tools are listed. It is safe for concurrent use.
type Server struct {
	spec  *Spec
	clock clock.Clock

	mu       sync.Mutex
	used     map[*reply]int
	listed   map[string]bool // the tools that a reply has listed or unlisted
	sessions []*server.Session
}

// Server returns the declared server in its first state.
func (s *Spec) Server(c clock.Clock) *Server {
	return &Server{spec: s, clock: c, used: map[*reply]int{}, listed: map[string]bool{}}
}

// Dial opens a connection, as a wire.Dialer does. It never fails.
func (s *Server) Dial(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
	session := server.New(ctx, s.clock, toClient)
	toServer := session.Open(server.Handler{
		Serve: func(r *server.Request) { (&call{Request: r, server: s}).serve() },
		Ended: func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.sessions = slices.DeleteFunc(s.sessions, func(other *server.Session) bool { return other == session })
		},
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions = append(s.sessions, session)
	return toServer, nil
}

// offers reports whether an item exists now. The caller holds s.mu.
func (s *Server) offers(of *collection, it *item) bool {
	if listed, changed := s.listed[it.name]; changed && of == &s.spec.tools {
		return listed
	}
	return !it.unlisted
}

func (s *Server) find(of *collection, name string) *item {
	s.mu.Lock()
	defer s.mu.Unlock()
	if it := of.byName[name]; it != nil && s.offers(of, it) {
		return it
	}
	return nil
}

// page returns the result that lists a collection, under key, from a cursor.
func (s *Server) page(of *collection, key string, cursor gjson.Result) (result string, ok bool) {
	from := 0
	if cursor.Type != gjson.Null {
		var err error
		from, err = strconv.Atoi(cursor.Str)
		if err != nil || from < 0 || from > len(of.items) {
			return "", false
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var definitions []string
	next := ""
	for i, it := range of.items[from:] {
		if !s.offers(of, it) {
			continue
		}
		if s.spec.pageSize > 0 && len(definitions) == s.spec.pageSize {
			next = strconv.Itoa(from + i)
			break
		}
		definitions = append(definitions, it.definition)
	}
	return wire.Object(key, wire.Array(definitions...), "nextCursor", wire.Optional(next)), true
}

// choose uses the first reply that fits the arguments and is not used up, and
// returns its index, or -1.
func (s *Server) choose(it *item, args gjson.Result) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(it.replies, func(r *reply) bool {
		return (r.times == 0 || s.used[r] < r.times) && (!r.when.Exists() || fits(r.when, args))
	})
	if i >= 0 && it.replies[i].times > 0 {
		s.used[it.replies[i]]++
	}
	return i
}

// relist lists and unlists tools, and tells every client if that changed anything.
func (s *Server) relist(listed map[string]bool) {
	if len(listed) == 0 {
		return
	}
	s.mu.Lock()
	changed := false
	for name, now := range listed {
		changed = changed || s.offers(&s.spec.tools, s.spec.tools.byName[name]) != now
		s.listed[name] = now
	}
	sessions := slices.Clone(s.sessions)
	s.mu.Unlock()
	if changed {
		for _, session := range sessions {
			session.ListChanged(string(mcp.MethodNotificationToolsListChanged))
		}
	}
}
