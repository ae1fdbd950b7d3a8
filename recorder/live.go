package recorder

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// A writer holds a lock on a file of its own for as long as it lives. Unlike a
// process id or a heartbeat, that is right the moment the writer dies.
func (s *Store) liveFile(id int64) string { return fmt.Sprintf("%s-live-%d", s.file, id) }

func (s *Store) markLive(id int64) (*flock.Flock, error) {
	lock := flock.New(s.liveFile(id))
	return lock, lock.Lock()
}

// release ignores errors: a lock ends with its process, and the file is empty.
func release(lock *flock.Flock) {
	if lock != nil {
		_ = lock.Close()
		_ = os.Remove(lock.Path())
	}
}

// abandoned returns the open sessions whose writers are gone. Ask before
// reading a row, since a session may end, but never revive, in between.
func (s *Store) abandoned() (map[int64]bool, error) {
	gone := map[int64]bool{}
	err := s.query(func(rows *sql.Rows) error {
		var id int64
		if err := rows.Scan(&id); err != nil {
			return err
		}
		probe := flock.New(s.liveFile(id), flock.SetFlag(os.O_RDONLY))
		free, err := probe.TryRLock()
		if free {
			release(probe)
		}
		gone[id] = free || errors.Is(err, fs.ErrNotExist)
		return nil
	}, `SELECT id FROM session WHERE open`)
	return gone, err
}
