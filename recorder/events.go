package recorder

import (
	"cmp"
	"database/sql"
	"iter"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Load returns a whole session. Of one that is live, it returns what has been
// stored so far, marked incomplete.
func (s *Store) Load(id int64) (*trace.Trace, error) {
	session, err := s.Session(id)
	if err != nil {
		return nil, err
	}
	late, err := s.unswept(id)
	if err != nil {
		return nil, err
	}
	t := &trace.Trace{Session: session.Session}
	for e, err := range s.eventsWithout(late, id, 0, session.Events) {
		if err != nil {
			return nil, err
		}
		t.Events = append(t.Events, *e)
	}
	return t, s.setCallIDs(t)
}

// setCallIDs gives each Call event the id of the call that it ended.
func (s *Store) setCallIDs(t *trace.Trace) error {
	if t.Origin == trace.Recorded {
		return nil
	}
	return s.query(func(rows *sql.Rows) error {
		var id int64
		var last int
		err := rows.Scan(&id, &last)
		if last >= 0 && last < len(t.Events) && t.Events[last].Call != nil {
			t.Events[last].Call.ID = id
		}
		return err
	}, `SELECT id, json_extract(places, '$[3]') FROM call WHERE session = ?`, t.ID)
}

// Events yields a session's events numbered from from up to but not including
// to, which must not pass Session.Events. It holds few in memory at once.
func (s *Store) Events(session int64, from, to int) iter.Seq2[*trace.Event, error] {
	return func(yield func(*trace.Event, error) bool) {
		late, err := s.toHide(session)
		if err != nil {
			yield(nil, err)
			return
		}
		s.eventsWithout(late, session, from, to)(yield)
	}
}

// eventsWithout is Events with the secrets to hide. If late is nil, it yields what is stored.
func (s *Store) eventsWithout(late *redact.Late, session int64, from, to int) iter.Seq2[*trace.Event, error] {
	return func(yield func(*trace.Event, error) bool) {
		r := &chunkReader{store: s}
		payload := func(at span) []byte { return r.payload(session, at) }
		for next, more := from, true; more && next < to; {
			c := r.read(session, next)
			n, start := c.first-1, next
			gjson.Parse(wire.View(c.heads)).ForEach(func(_, head gjson.Result) bool {
				n++
				if n < next {
					return true
				}
				e, err := unpack(head, payload)
				r.err = cmp.Or(r.err, s.wrap(err))
				if late != nil && r.err == nil {
					e, _ = late.Hide(e)
				}
				more = r.err == nil && yield(&e, nil)
				next++
				return more && next < to
			})
			if r.err == nil && next == start {
				r.err = s.wrap(errDamaged)
			}
			if r.err != nil {
				yield(nil, r.err)
				return
			}
		}
	}
}

// Tail returns the number of the event from which a session's last events
// start, taking about the given number of them or of bytes, whichever is less.
func (s *Store) Tail(session *Session, events int, bytes int64) (int, error) {
	from := max(0, session.Events-events)
	if session.Bytes <= bytes {
		return from, nil
	}
	first := from
	err := s.query(func(rows *sql.Rows) error {
		if bytes <= 0 {
			return nil
		}
		var size int64
		err := rows.Scan(&first, &size)
		bytes -= size
		return err
	}, `SELECT first, length(data) FROM chunk WHERE session = ? AND first BETWEEN ? AND ? ORDER BY first DESC`,
		session.ID, from, session.Events-1)
	if bytes > 0 {
		return from, err
	}
	return first, err
}
