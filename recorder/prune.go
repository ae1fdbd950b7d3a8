package recorder

import (
	"database/sql"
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
		chosen, remaining, err := s.choose(p)
		if err != nil || p.DryRun {
			return chosen, err
		}
		if len(chosen) == 0 {
			break
		}
		err = s.transact(func(tx *tx) {
			tx.retireIDs()
			for _, session := range chosen {
				tx.deleteSession(session.ID)
				tx.ifMembers(func() { tx.exec(`DELETE FROM member WHERE session = ?`, session.ID) })
			}
		})
		deleted := err == nil
		if deleted {
			err = s.compact()
		}
		if cannotWrite(err) {
			err = s.shrink(chosen, remaining)
		}
		if deleted || err == nil {
			pruned = append(pruned, chosen...)
		}
		if err != nil {
			return pruned, err
		}
	}
	return pruned, nil
}

// choose also returns about how many bytes will remain.
func (s *Store) choose(p Pruning) (chosen []*Session, remaining int64, err error) {
	// A session takes the bytes of its events and of its rows in the other tables.
	estimate := func(session *Session) float64 { return float64(session.Bytes) + 100*float64(session.Calls) + 400 }
	var all []*Session
	var total float64
	for session, err := range s.Sessions(0) {
		if err != nil {
			return nil, 0, err
		}
		if session.Live && slices.Contains(p.Sessions, session.ID) {
			return nil, 0, errLive(session)
		}
		all, total = append(all, session), total+estimate(session)
	}
	size, err := s.size()
	if err != nil {
		return nil, 0, err
	}
	const emptySize = 13 * pageBytes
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
	return chosen, int64(excess) + p.MaxBytes, nil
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

// retireIDs notes the highest ids in the database that it names, before rows go.
const retireIDs = `UPDATE main.pruned SET session = max(session, coalesce((SELECT max(id) FROM %[1]s.session), 0)),
	call = max(call, coalesce((SELECT max(id) FROM %[1]s.call), 0))`

func (t *tx) retireIDs() { t.exec(fmt.Sprintf(retireIDs, "main")) }

// sessionColumns holds, for each table with a session's rows, the column that names it.
var sessionColumns = map[string]string{"chunk": "session", "call": "session", "connection": "session", "session": "id"}

func (t *tx) deleteSession(id int64) {
	for table, column := range sessionColumns {
		t.exec("DELETE FROM "+table+" WHERE "+column+" = ?", id)
	}
}
