// Package recorder keeps traces in a SQLite database. Whatever it stores has
// been redacted, and many processes may write to one database at once.
//
// To read a store, use [Open], then [Store.Sessions] and [Store.Calls]. The other
// names serve the mcpbench command, and may change.
package recorder

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrNotFound is the cause when a session, a call or the database itself does not exist.
var ErrNotFound = errors.New("not found")

// A Store is a trace database. It is safe for concurrent use.
type Store struct {
	path string
	key  func() []byte

	// abandoned holds the ids of open sessions whose writers are known to be gone.
	abandoned sync.Map
	// unsealed holds the secrets of the sessions that await a sweep, by id.
	unsealed sync.Map
	// rewritten is set once a session has had a secret taken out of its rows, and
	// upgraded once the file has been given the newest format.
	rewritten, upgraded atomic.Bool
	// members is set once the file is known to have that table, and expiring once
	// a session has been stored that may expire.
	members, expiring atomic.Bool
	writeWait         lockWait

	mu sync.Mutex // guards db, file and identity
	db *sql.DB
	// file is path without links, so that all processes agree on it.
	file     string
	identity fs.FileInfo

	writing  sync.Mutex // guards writer and prepared
	writer   *sql.Conn
	prepared map[string]*sql.Stmt
}

// Open returns the store at path. It does not touch the file, so it delays
// nothing: the first write creates it, and a bad file is reported on first use.
func Open(path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("open trace database: %w", err)
	}
	return &Store{path: path, key: sync.OnceValue(userKey)}, nil
}

// Path returns the absolute path of the database.
func (s *Store) Path() string { return s.path }

// Close releases the database. Close each Recording first. If one of them took a
// secret out of its rows, Close leaves the old bytes in neither the file nor its WAL.
func (s *Store) Close() error {
	s.sweepAbandoned()
	var err error
	rewritten := s.rewritten.Swap(false)
	if rewritten {
		err = s.wipe()
	}
	return errors.Join(err, s.disconnect())
}

func (s *Store) disconnect() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, stmt := range s.prepared {
		errs = append(errs, stmt.Close())
	}
	if s.writer != nil {
		errs = append(errs, s.writer.Close())
	}
	if s.db != nil {
		errs = append(errs, s.db.Close())
	}
	s.db, s.writer, s.prepared = nil, nil, nil
	return s.wrap(errors.Join(errs...))
}

// hasCode reports whether err is SQLite's, with one of these primary codes.
func hasCode(err error, codes ...int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, e.Code()&0xff)
}

// cannotWrite reports whether err may come of a full disk or a read-only file or folder.
func cannotWrite(err error) bool {
	return hasCode(err, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
}

func (s *Store) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.path, err)
}
