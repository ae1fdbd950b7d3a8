package recorder

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// A writer holds a lock on a file of its own for as long as it runs. Unlike a
// process id or a heartbeat, that is right the moment the writer dies.
func (s *Store) liveFile(id int64) string { return fmt.Sprintf("%s-live-%d", s.file, id) }

func (s *Store) markLive(id int64) (*flock.Flock, error) {
	lock := flock.New(s.liveFile(id))
	return lock, lock.Lock()
}

// releaseLock ignores errors: a lock ends with its process, and the file is empty.
func releaseLock(lock *flock.Flock) {
	if lock != nil {
		_ = lock.Close()
		_ = os.Remove(lock.Path())
	}
}

// hasWriter reports whether a session's lock is held, or may be.
func (s *Store) hasWriter(id int64) bool {
	probe := flock.New(s.liveFile(id), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	if free {
		releaseLock(probe)
	}
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// wasLive reports whether a session whose row was read as open had a writer then.
func (s *Store) wasLive(id int64) (bool, error) {
	if _, gone := s.abandoned.Load(id); gone {
		return false, nil
	}
	if s.hasWriter(id) {
		return true, nil
	}
	// The writer is gone. It died, unless it has ended the session since the row was read.
	var open bool
	err := s.query(func(rows *sql.Rows) error { return rows.Scan(&open) }, `SELECT open FROM session WHERE id = ?`, id)
	if open {
		s.abandoned.Store(id, true)
	}
	return !open, err
}
