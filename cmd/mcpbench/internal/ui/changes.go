package ui

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/recorder"
)

// A change is one line of the stream that keeps a page fresh.
type change struct {
	Store         string         `json:"store,omitempty"`
	Conversations []conversation `json:"conversations,omitzero"`
	// Calls have begun or ended.
	Calls []row `json:"calls,omitempty"`
	// Revised says that what the page has read may hold a secret that the store has since lost.
	Revised bool `json:"revised,omitempty"`
	// Paused ends the stream, in favour of newer ones.
	Paused bool   `json:"paused,omitempty"`
	Error  string `json:"error,omitempty"`
}

const (
	// gatherInterval is how long changes gather into one line.
	gatherInterval = 25 * time.Millisecond
	// revisionInterval is how often a store in which nothing is new is asked for its revision.
	revisionInterval = 500 * time.Millisecond
	// mostStreams leaves a browser, which opens six connections to one address, two for its other requests.
	mostStreams = 4
)

// streams are those that are open, oldest first.
type streams struct {
	mu   sync.Mutex
	open []*context.CancelFunc
}

// add ends the oldest stream if there are too many. The new one must be stopped.
func (s *streams) add(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(parent)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, &cancel)
	if len(s.open) > mostStreams {
		(*s.open[0])()
		s.open = s.open[1:]
	}
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open = slices.DeleteFunc(s.open, func(other *context.CancelFunc) bool { return other == &cancel })
	}
}

// streamChanges sends the conversations, and then what changes, until the page
// goes. The watch has begun by the first line, so the page can then ask for the earlier calls.
func (s *Server) streamChanges(w http.ResponseWriter, r *http.Request, store *recorder.Store) error {
	ctx, stop := s.streams.add(r.Context())
	revision, _ := store.Revision() // the watch tells of a store that cannot be read
	found := watch(ctx, store, filterOf(r))
	defer func() {
		stop()
		for range found { // the watch must end before its store is closed
		}
	}()
	out, flusher := json.NewEncoder(w), http.NewResponseController(w)
	for next := (batch{sessions: true}); ctx.Err() == nil; next = gather(found) {
		line := change{Store: store.Path(), Calls: next.calls}
		if now, err := store.Revision(); err == nil && now != revision {
			revision, line.Revised, next.sessions = now, true, true
		}
		if !next.sessions && next.calls == nil && next.err == nil {
			continue
		}
		if next.sessions && next.err == nil {
			line.Conversations, next.err = listConversations(store)
		}
		if next.err != nil {
			line = change{Error: s.Explain(next.err)}
		}
		if out.Encode(line) != nil || flusher.Flush() != nil || next.err != nil {
			return nil
		}
	}
	if r.Context().Err() == nil {
		_ = out.Encode(change{Paused: true}) // the page may have gone
	}
	return nil
}

// A batch is what a watch has found.
type batch struct {
	calls    []row
	sessions bool
	err      error
}

// watch begins a watch, and closes the channel when that has ended.
func watch(ctx context.Context, store *recorder.Store, f recorder.Filter) <-chan batch {
	// The sessions of every conversation are watched, since the page lists them all.
	chosen := f.Conversation
	f.Conversation = 0
	changes, found := store.Watch(ctx, f), make(chan batch, 4096)
	go func() {
		defer close(found)
		rows := newRowMaker(store)
		for c, err := range changes {
			b := batch{sessions: c.Session != nil, err: err}
			if c.Call != nil && (chosen == 0 || c.Call.Conversation == chosen) {
				b.calls = []row{rows.row(c.Call)}
			}
			found <- b
		}
	}()
	return found
}

// gather waits a while for a change, and joins to it those that follow closely.
func gather(found <-chan batch) (all batch) {
	select {
	case all = <-found:
	case <-time.After(revisionInterval):
		return all
	}
	for enough := time.After(gatherInterval); ; {
		select {
		case b, more := <-found:
			if !more {
				return all
			}
			all = batch{append(all.calls, b.calls...), all.sessions || b.sessions, b.err}
		case <-enough:
			return all
		}
	}
}
