package recorder

import (
	"cmp"
	"database/sql"
	"iter"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A TimelineEvent is an event with its server, and the requests that it starts and ends.
type TimelineEvent struct {
	*trace.Event
	// Number counts the events of the session before this one.
	Number int
	Server string
	// Started and Ended are the requests, of any method, that the event starts
	// and ends. Those that are stored as calls have their ID.
	Started, Ended []*trace.Call
}

// A Timeline reads a session forwards. It can go on as a live session grows.
type Timeline struct {
	store   *Store
	session *Session
	next    int
	pairer  *trace.Pairer
	servers map[int]string
	current *TimelineEvent
	// Calls got their ids in the order in which they are met again here.
	ids    []int64
	lastID int64
	// begun holds the ids of a harness's calls in flight, by serial.
	begun map[int]int64
	err   error
}

// Timeline returns a timeline that starts at the event numbered from.
func (s *Store) Timeline(session *Session, from int) (*Timeline, error) {
	t := &Timeline{store: s, session: session, next: from, servers: map[int]string{}, begun: map[int]int64{}}
	t.pairer = trace.NewPairer(trace.ClientSide, func(c *trace.Call) {
		t.servers[c.Conn] = cmp.Or(t.servers[c.Conn], c.Server)
		t.current.Ended = append(t.current.Ended, c)
	})
	t.pairer.Started = func(c *trace.Call) {
		if session.Origin == trace.Recorded && trace.IsCall(c.Method) {
			c.ID = t.nextID()
		}
		t.current.Started = append(t.current.Started, c)
	}
	conns, err := s.Connections(session.ID)
	for _, c := range conns {
		t.servers[c.Number] = c.Name
		t.pairer.Add(&trace.Event{Conn: c.Number, Open: &c.Conn})
	}
	if err != nil || from == 0 {
		return t, err
	}
	if session.Origin != trace.Recorded {
		return t, t.resumeBegun()
	}
	err = s.query(func(rows *sql.Rows) error { return rows.Scan(&t.lastID) },
		`SELECT id FROM call WHERE session = ? AND json_extract(places, '$[1]') < ? ORDER BY id DESC LIMIT 1`, session.ID, from)
	if err != nil {
		return t, err
	}
	return t, t.resume()
}

// recentCalls is how far back a call is looked for that is in flight where a timeline starts.
const recentCalls = 5000

// resumeBegun finds the last call that a harness began before the timeline
// starts, and those that are in flight there.
func (t *Timeline) resumeBegun() error {
	const began = `coalesce(json_extract(places, '$[13]'), json_extract(places, '$[3]'))`
	err := t.store.query(func(rows *sql.Rows) error { return rows.Scan(&t.lastID) },
		`SELECT id FROM call WHERE session = ? AND `+began+` < ? ORDER BY id DESC LIMIT 1`, t.session.ID, t.next)
	if err != nil {
		return err
	}
	return t.store.query(func(rows *sql.Rows) error {
		var id int64
		var serial int
		err := rows.Scan(&id, &serial)
		t.begun[serial] = id
		return err
	}, `SELECT id, json_extract(places, '$[14]') FROM call WHERE session = ? AND id BETWEEN ? AND ?
		AND json_extract(places, '$[14]') AND json_extract(places, '$[3]') NOT BETWEEN 0 AND ?`,
		t.session.ID, t.lastID-recentCalls, t.lastID, t.next-1)
}

// resume tells the pairer of recent calls that are in flight where the timeline
// starts, so that their replies pair with them.
func (t *Timeline) resume() error {
	started := t.pairer.Started
	defer func() { t.pairer.Started = started }()
	inFlight := where{}.and(`session = ?`, t.session.ID).and(`c.id <= ?`, t.lastID).
		and(`json_extract(places, '$[3]') NOT BETWEEN 0 AND ?`, t.next-1)
	for c, err := range t.store.eachCall(inFlight, t.lastID-recentCalls, false) {
		if err != nil {
			return err
		}
		t.pairer.Started = func(resumed *trace.Call) { resumed.ID, resumed.Target = c.ID, c.Target }
		request := wire.Frame{Data: wire.NewRequest(c.RequestID, c.Method, "")}
		t.pairer.Add(&trace.Event{At: c.Start, Conn: c.Conn, Side: trace.ClientSide, Frame: request})
	}
	return nil
}

// Until yields the events that follow, up to but not including the event
// numbered to, which must not pass Session.Events.
func (t *Timeline) Until(to int) iter.Seq2[*TimelineEvent, error] {
	return func(yield func(*TimelineEvent, error) bool) {
		for e, err := range t.store.Events(t.session.ID, t.next, to) {
			if err == nil {
				t.add(e)
				err = t.err
			}
			if !yield(t.current, err) || err != nil {
				return
			}
		}
	}
}

func (t *Timeline) add(e *trace.Event) {
	t.current = &TimelineEvent{Event: e, Number: t.next}
	t.next++
	t.pairer.Add(e)
	switch {
	case e.Open != nil:
		t.servers[e.Conn] = cmp.Or(t.servers[e.Conn], e.Open.Server)
	case e.Note != nil:
		t.current.Server = e.Note.Server
		if e.Note.Kind == trace.Began {
			t.begun[e.Note.Serial] = t.nextID()
		}
	case e.Call != nil:
		t.current.Server = e.Call.Server
		e.Call.ID = t.begun[e.Call.Serial]
		delete(t.begun, e.Call.Serial)
		if e.Call.Serial == 0 && t.session.Origin != trace.Recorded {
			e.Call.ID = t.nextID()
		}
	}
	t.current.Server = cmp.Or(t.current.Server, t.servers[e.Conn])
}

func (t *Timeline) nextID() int64 {
	if len(t.ids) == 0 && t.err == nil {
		t.err = t.store.query(func(rows *sql.Rows) error {
			err := rows.Scan(&t.lastID)
			t.ids = append(t.ids, t.lastID)
			return err
		}, `SELECT id FROM call WHERE session = ? AND id > ? ORDER BY id LIMIT ?`, t.session.ID, t.lastID, pageSize)
	}
	if len(t.ids) == 0 {
		return 0
	}
	id := t.ids[0]
	t.ids = t.ids[1:]
	return id
}
