package recorder

import (
	"database/sql"
	"math/rand/v2"
)

// A Run tells the sessions of one run of some scenarios from those of another.
type Run int64

// NewRun returns a run that no session belongs to yet.
func NewRun() Run { return Run(rand.Int64() | 1) }

// markExpiring lets Expire delete a session.
func (t *tx) markExpiring(session int64, run Run) {
	t.upgrade()
	t.store.expiring.Store(true)
	t.exec(`INSERT OR REPLACE INTO expiring VALUES (?,?)`, session, int64(run))
}

// Expire deletes the simulated sessions of all runs but the newest keep that have
// any, and later sessions take their space. It touches no other session, nor one
// that is live, and does nothing unless this Store has stored a simulated run.
func (s *Store) Expire(keep int) error {
	if !s.expiring.Load() || !s.upgraded.Load() {
		return nil
	}
	return s.transact(func(tx *tx) {
		var old []int64
		var open []bool
		tx.fail(s.query(func(rows *sql.Rows) error {
			old, open = append(old, 0), append(open, false)
			return rows.Scan(&old[len(old)-1], &open[len(open)-1])
		}, `SELECT id, open FROM expiring JOIN session ON id = session WHERE run NOT IN
			(SELECT run FROM expiring JOIN session ON id = session GROUP BY run ORDER BY max(id) DESC LIMIT ?)`, keep))
		tx.retireIDs()
		for i, id := range old {
			if open[i] {
				live, err := s.wasLive(id)
				tx.fail(err)
				if live {
					continue
				}
			}
			tx.deleteSession(id)
		}
		tx.exec(`DELETE FROM expiring WHERE session NOT IN (SELECT id FROM session)`)
	})
}
