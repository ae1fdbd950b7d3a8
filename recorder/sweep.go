package recorder

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A sweep takes late secrets out of a session's rows, and costs time in step with
// the whole session. So only a small one is swept as it goes. A larger one is
// swept once, at its end. Until then each batch carries the secrets that it gave
// away as a seal, by which readers hide them, even if the writer is killed.
//
// Seals are rows of the chunk table, numbered from -1 down and without events,
// so they need no newer format and go wherever their session does.
const (
	// mostSweptAtOnce and mostSweptInAll bound the bytes that a live session sweeps.
	mostSweptAtOnce = 256 << 10
	mostSweptInAll  = 4 << 20
)

// lastSeal is the number of the newest seal of the session s, or zero.
const lastSeal = `coalesce((SELECT min(first) FROM chunk WHERE chunk.session = s.id AND first < 0), 0)`

// unsealed are a session's secrets, up to the seal with the number last.
type unsealed struct {
	last int
	late *redact.Late
}

// unswept returns the secrets that may still stand in a session's rows, or nil.
func (s *Store) unswept(id int64) (*redact.Late, error) {
	var last int
	err := s.query(func(rows *sql.Rows) error { return rows.Scan(&last) }, `SELECT `+lastSeal+` FROM session AS s WHERE id = ?`, id)
	if err != nil || last == 0 {
		s.unsealed.Delete(id)
		return nil, err
	}
	if known, ok := s.unsealed.Load(id); ok && known.(unsealed).last == last {
		return known.(unsealed).late, nil
	}
	var seals [][]byte
	err = s.query(func(rows *sql.Rows) error {
		seals = append(seals, nil)
		return rows.Scan(&seals[len(seals)-1])
	}, `SELECT data FROM chunk WHERE session = ? AND first < 0`, id)
	if err != nil {
		return nil, err
	}
	late, err := redact.Unseal(seals)
	if err != nil {
		return nil, fmt.Errorf("session %[1]s may still hold secrets that its recorder had yet to remove, which are %[2]w"+
			"\n  hint: run mcpbench trace scrub %[1]s as the user who recorded it; run by anyone else, that accepts the session as it is",
			words.SessionID(id), err)
	}
	s.unsealed.Store(id, unsealed{last, late})
	return late, nil
}

// toHide is unswept for those who only look at a session. Another user sees what SQL would show.
func (s *Store) toHide(id int64) (*redact.Late, error) {
	late, err := s.unswept(id)
	if errors.Is(err, redact.ErrOtherKey) {
		return nil, nil
	}
	return late, err
}

// sweep takes the sealed secrets, and their seals, out of a session that has ended.
func (s *Store) sweep(id int64) error {
	late, err := s.unswept(id)
	if err != nil || late == nil {
		return err
	}
	defer s.unsealed.Delete(id)
	session, err := s.Session(id)
	if err != nil {
		return err
	}
	found, err := s.holds(id, session.Events, late)
	if err != nil {
		return err
	}
	err = s.transact(func(tx *tx) {
		if found {
			tx.hide(id, session.Session, session.Events, false, late)
			return
		}
		tx.pragma(`secure_delete = on`)
		tx.exec(`DELETE FROM chunk WHERE session = ? AND first < 0`, id)
		tx.pragma(`secure_delete = fast`)
	})
	if err == nil {
		_ = s.exclusive((*tx).emptyWAL) // after a rewrite, Close waits for it
	}
	return err
}

// sweepAbandoned does the sweeps that killed writers left undone. One that fails
// is no fault of this process's work, and is tried again by the next.
func (s *Store) sweepAbandoned() {
	s.writing.Lock()
	wrote := s.writer != nil
	s.writing.Unlock()
	if !wrote {
		return
	}
	for session, err := range s.eachSession(where{}.and(`EXISTS (SELECT 1 FROM chunk WHERE chunk.session = s.id AND first = -1)`), 0) {
		if err == nil && !s.hasWriter(session.ID) {
			_ = s.sweep(session.ID)
		}
	}
}

// hide rewrites a session's first events without the late secrets.
func (t *tx) hide(id int64, session trace.Session, events int, open bool, late *redact.Late) *encoder {
	t.store.rewritten.Store(true)
	return t.rewrite(id, session, open, func(add func(trace.Event)) error {
		for e, err := range t.store.eventsWithout(late, id, 0, events) {
			if err != nil {
				return err
			}
			add(*e)
		}
		return nil
	})
}
