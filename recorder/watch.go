package recorder

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

// watchInterval is how often a watch reads the store. SQLite cannot tell one
// process of another's commit.
const watchInterval = 100 * time.Millisecond

// A Change is one thing that a watch found. One of its fields is set.
type Change struct {
	// Call is new. One that is Running comes again when it has ended.
	Call *Call
	// Session has begun, grown or ended. It comes after the calls that it counts.
	Session *Session
}

// Watch yields what any process stores from now on, until ctx ends: the calls
// that f chooses, and the changes of every session, or of f.Session
// or f.Conversation alone.
// Calls that are in flight now come when they end.
//
// It starts with the calls that are there already after f.After, or the newest f.Last
// of them, or none if both are zero, and with the sessions that are live, or f.Session. It waits for a
// database that does not exist yet. The result may be ranged over once.
func (s *Store) Watch(ctx context.Context, f Filter) iter.Seq2[Change, error] {
	f.Text, f.Newest = strings.ToLower(f.Text), false
	w := &watch{store: s, filter: f, sessions: map[int64]Session{}, running: map[int64][]int64{}}
	err := w.start()
	return func(yield func(Change, error) bool) {
		w.emit = func(c Change) error {
			if ctx.Err() != nil || !yield(c, nil) {
				return errStopped
			}
			return nil
		}
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for err == nil {
			err = w.poll()
			if err == nil {
				select {
				case <-ctx.Done():
					return
				case <-ticker.C:
				}
			}
		}
		if !errors.Is(err, errStopped) {
			yield(Change{}, err)
		}
	}
}

var errStopped = errors.New("the watch was stopped")

// A watch knows what has been yielded. Ids grow in the order of their commits,
// so two of them mark what is new.
type watch struct {
	store  *Store
	filter Filter
	emit   func(Change) error

	lastSession, lastCall int64
	// sessions holds those that may still change, as they were last yielded.
	sessions map[int64]Session
	// running holds the ids of the calls in flight, by session.
	running map[int64][]int64
}

func (w *watch) start() (err error) {
	w.lastSession, w.lastCall, err = w.store.lastIDs()
	if err != nil {
		return w.unlessMissing(err)
	}
	if w.filter.Last > 0 || w.filter.After > 0 {
		after, err := w.store.start(w.filter)
		if err != nil {
			return err
		}
		w.lastCall = min(w.lastCall, after)
	}
	open := w.sessionsWhere().and(`open`).and(`id <= ?`, w.lastSession)
	if id := w.filter.Session; id != 0 {
		open, w.sessions[id] = open.and(`id = ?`, id), Session{}
	}
	for session, err := range w.store.eachSession(open, 0) {
		if err != nil {
			return err
		}
		if session.Live {
			w.sessions[session.ID] = Session{}
			if err := w.findRunning(session); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *watch) sessionsWhere() where {
	if w.filter.Conversation != 0 {
		return where{}.inConversations(w.filter.Conversation)
	}
	return where{}
}

// findRunning notes the calls of a session that began before the watch, and have not ended.
func (w *watch) findRunning(session *Session) error {
	if session.inFlight == 0 {
		return nil
	}
	inFlight := w.filter.where().and(`session = ?`, session.ID).and(`latency IS NULL`).and(`c.id <= ?`, w.lastCall)
	for c, err := range w.store.eachCall(inFlight, 0, false) {
		if err != nil {
			return err
		}
		w.running[session.ID] = append(w.running[session.ID], c.ID)
	}
	return nil
}

// unlessMissing drops the error for a missing database or session, unless the
// watch is on one session.
func (w *watch) unlessMissing(err error) error {
	if errors.Is(err, ErrNotFound) && w.filter.Session == 0 {
		return nil
	}
	return err
}

// poll reads the sessions before the calls and yields them after, so that no
// session is seen to end before its last call.
func (w *watch) poll() error {
	changed, err := w.changedSessions()
	if err != nil {
		return w.unlessMissing(err)
	}
	for _, session := range changed {
		if err := w.emitEnded(session.ID); err != nil {
			return err
		}
	}
	if err := w.emitNew(); err != nil {
		return err
	}
	for _, session := range changed {
		if err := w.emit(Change{Session: session}); err != nil {
			return err
		}
	}
	return w.store.wrap(w.store.checkFileExists())
}

func (w *watch) changedSessions() ([]*Session, error) {
	var changed []*Session
	note := func(session *Session) {
		if *session != w.sessions[session.ID] {
			changed, w.sessions[session.ID] = append(changed, session), *session
		}
		if !session.Live {
			delete(w.sessions, session.ID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(w.sessions)) {
		session, err := w.store.Session(id)
		if w.unlessMissing(err) != nil {
			return nil, err
		}
		if err != nil { // it has ended and been pruned since the last poll
			delete(w.sessions, id)
			delete(w.running, id)
			continue
		}
		note(session)
	}
	if w.filter.Session != 0 {
		return changed, nil
	}
	for session, err := range w.store.eachSession(w.sessionsWhere(), w.lastSession) {
		if err != nil {
			return nil, err
		}
		w.lastSession = session.ID
		note(session)
	}
	return changed, nil
}

// emitEnded yields those of a session's calls in flight that have ended.
func (w *watch) emitEnded(session int64) error {
	ids := w.running[session]
	if len(ids) == 0 {
		return nil
	}
	delete(w.running, session)
	listed := where{}.and(`c.id IN (SELECT value FROM json_each(?))`, string(marshal(ids)))
	return w.emitCalls(w.store.eachCall(listed, 0, false), false)
}

func (w *watch) emitNew() error {
	_, last, err := w.store.lastIDs()
	if err != nil || last <= w.lastCall {
		return err
	}
	after := w.lastCall
	w.lastCall = last
	return w.emitCalls(w.store.eachCall(w.filter.where().and(`c.id <= ?`, last), after, false), true)
}

// emitCalls notes the calls in flight, and yields them only if they are new.
func (w *watch) emitCalls(calls iter.Seq2[*Call, error], areNew bool) error {
	chunks := &chunkReader{store: w.store}
	for c, err := range calls {
		if err != nil {
			return err
		}
		if c.inFlight {
			w.running[c.Session] = append(w.running[c.Session], c.ID)
		}
		chosen := (areNew || !c.inFlight) && w.filter.chooses(c, chunks)
		if chosen && chunks.err == nil {
			err = w.emit(Change{Call: c})
		}
		if err := cmp.Or(chunks.err, err); err != nil {
			return err
		}
	}
	return nil
}

// lastIDs returns the highest ids in the store.
func (s *Store) lastIDs() (session, call int64, err error) {
	err = s.query(func(rows *sql.Rows) error { return rows.Scan(&session, &call) },
		`SELECT coalesce((SELECT max(id) FROM session), 0), coalesce((SELECT max(id) FROM call), 0)`)
	return session, call, err
}
