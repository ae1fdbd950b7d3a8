package recorder

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/words"
)

// A Pruning chooses sessions to delete: those that meet any of its conditions.
// A live session is never chosen.
type Pruning struct {
	Sessions []int64
	// Before chooses the sessions that ended before it.
	Before time.Time
	// MaxBytes, unless it is zero, chooses the oldest until the rest fit in a file of that size.
	MaxBytes int64
	// DryRun deletes nothing.
	DryRun bool
}

// Prune deletes sessions, leaves no trace of them in the file, and returns
// them. Their ids are never used again.
func (s *Store) Prune(p Pruning) ([]*Session, error) {
	var pruned []*Session
	// Sizes are estimates, so one round may not be enough.
	for again := true; again; again = p.MaxBytes > 0 {
		chosen, err := s.choose(p)
		if err != nil || p.DryRun {
			return chosen, err
		}
		if len(chosen) == 0 {
			break
		}
		err = s.transact(func(tx *tx) {
			tx.exec(`UPDATE pruned SET session = max(session, coalesce((SELECT max(id) FROM session), 0)),
				call = max(call, coalesce((SELECT max(id) FROM call), 0))`)
			for _, session := range chosen {
				deleteSession(tx, session.ID)
			}
		})
		if err != nil {
			return pruned, err
		}
		pruned = append(pruned, chosen...)
		if err := s.compact(); err != nil {
			return pruned, err
		}
	}
	return pruned, nil
}

func (s *Store) choose(p Pruning) ([]*Session, error) {
	// A session takes the bytes of its events and of its rows in the other tables.
	estimate := func(session *Session) float64 { return float64(session.Bytes) + 100*float64(session.Calls) + 400 }
	var all []*Session
	var total float64
	for session, err := range s.Sessions(0) {
		if err != nil {
			return nil, err
		}
		if session.Live && slices.Contains(p.Sessions, session.ID) {
			return nil, errLive(session)
		}
		all, total = append(all, session), total+estimate(session)
	}
	size, err := s.size()
	if err != nil {
		return nil, err
	}
	const emptySize = 9 * pageBytes
	excess, scale := float64(size-p.MaxBytes), float64(max(size-emptySize, 0))/total
	named := func(session *Session) bool {
		return slices.Contains(p.Sessions, session.ID) || session.Started.Add(session.Duration).Before(p.Before)
	}
	all = slices.DeleteFunc(all, func(session *Session) bool { return session.Live })
	for _, session := range all {
		if named(session) {
			excess -= scale * estimate(session)
		}
	}
	var chosen []*Session
	for _, session := range all {
		switch {
		case named(session):
		case p.MaxBytes > 0 && excess > 0:
			excess -= scale * estimate(session)
		default:
			continue
		}
		chosen = append(chosen, session)
	}
	return chosen, nil
}

// size returns the bytes that the database's contents take.
func (s *Store) size() (size int64, err error) {
	err = s.query(func(rows *sql.Rows) error { return rows.Scan(&size) },
		`SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`)
	return size, err
}

func errLive(session *Session) error {
	return fmt.Errorf("session %s is still being recorded, so it was left as it is\n  hint: end it, then try again", words.SessionID(session.ID))
}

func deleteSession(tx *tx, id int64) {
	for _, table := range []string{"chunk", "call", "connection"} {
		tx.exec("DELETE FROM "+table+" WHERE session = ?", id)
	}
	tx.exec(`DELETE FROM session WHERE id = ?`, id)
}

// compact rewrites the file and empties the WAL, so that nothing deleted stays in either.
func (s *Store) compact() error {
	err := s.exclusive(func(tx *tx) {
		var blocked bool
		tx.exec(`VACUUM`)
		tx.scan(`PRAGMA wal_checkpoint(truncate)`, &blocked, new(int), new(int))
		if blocked {
			tx.err = errors.New("another program is reading it")
		}
	})
	if err != nil {
		return fmt.Errorf("old bytes remain in %w\n  hint: once that is put right, run mcpbench trace scrub last", err)
	}
	return nil
}
