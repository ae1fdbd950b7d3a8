package ui

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/mcpbench/mcpbench/recorder"
)

// A change is one line of the stream that keeps a page fresh.
type change struct {
	Store         string         `json:"store,omitempty"`
	Conversations []conversation `json:"conversations,omitzero"`
	// Calls have begun or ended.
	Calls []row  `json:"calls,omitempty"`
	Error string `json:"error,omitempty"`
}

// gatherInterval is how long changes gather into one line.
const gatherInterval = 25 * time.Millisecond

// streamChanges sends the conversations, and then what changes, until the page
// goes. The watch has begun by the first line, so the page can then ask for the earlier calls.
func (s *Server) streamChanges(w http.ResponseWriter, r *http.Request, store *recorder.Store) error {
	ctx, stop := context.WithCancel(r.Context())
	found := watch(ctx, store, filterOf(r))
	defer func() {
		stop()
		for range found { // the watch must end before its store is closed
		}
	}()
	out, flusher := json.NewEncoder(w), http.NewResponseController(w)
	for next := (batch{sessions: true}); ctx.Err() == nil; next = gather(found) {
		line := change{Store: store.Path(), Calls: next.calls}
		if next.sessions && next.err == nil {
			line.Conversations, next.err = listConversations(store)
		}
		if next.err != nil {
			line = change{Error: s.Explain(next.err)}
		}
		if out.Encode(line) != nil || flusher.Flush() != nil || next.err != nil {
			break
		}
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

// gather waits for a change, and joins to it those that follow closely.
func gather(found <-chan batch) batch {
	all := <-found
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
