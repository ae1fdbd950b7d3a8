package recorder

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// A ConversationEvent is an event of one of a conversation's sessions.
type ConversationEvent struct {
	*TimelineEvent
	Session *Session
	// Elapsed is the time since the conversation started.
	Elapsed time.Duration
}

// A ConversationTimeline reads a conversation's sessions as one. It can go on as they grow.
type ConversationTimeline struct {
	store *Store
	// from holds the event at which each session starts, if not its first.
	from      map[int64]int
	timelines map[int64]*Timeline
}

// ConversationTimeline returns a timeline that starts each session at the event that from gives for its id.
func (s *Store) ConversationTimeline(from map[int64]int) *ConversationTimeline {
	return &ConversationTimeline{store: s, from: from, timelines: map[int64]*Timeline{}}
}

// Until yields, in the order of time, the events that c has and that were not yielded before.
func (t *ConversationTimeline) Until(c *Conversation) iter.Seq2[*ConversationEvent, error] {
	type cursor struct {
		event *ConversationEvent
		next  func() (*TimelineEvent, error, bool)
	}
	return func(yield func(*ConversationEvent, error) bool) {
		// waiting holds the next event of each session, the earliest last.
		var waiting []cursor
		advance := func(s *Session, next func() (*TimelineEvent, error, bool)) error {
			e, err, ok := next()
			if !ok || err != nil {
				return err
			}
			event := &ConversationEvent{e, s, s.Started.Sub(c.Started) + e.At}
			i, _ := slices.BinarySearchFunc(waiting, event, func(w cursor, e *ConversationEvent) int {
				return cmp.Or(cmp.Compare(e.Elapsed, w.event.Elapsed), cmp.Compare(e.Session.ID, w.event.Session.ID))
			})
			waiting = slices.Insert(waiting, i, cursor{event, next})
			return nil
		}
		var err error
		for _, s := range c.Sessions {
			if t.timelines[s.ID] == nil && err == nil {
				t.timelines[s.ID], err = t.store.Timeline(s, t.from[s.ID])
			}
			if err == nil && t.timelines[s.ID].next < s.Events {
				next, stop := iter.Pull2(t.timelines[s.ID].Until(s.Events))
				defer stop()
				err = advance(s, next)
			}
		}
		for err == nil && len(waiting) > 0 {
			first := waiting[len(waiting)-1]
			waiting = waiting[:len(waiting)-1]
			if !yield(first.event, nil) {
				return
			}
			err = advance(first.event.Session, first.next)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}
