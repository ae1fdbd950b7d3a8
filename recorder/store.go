// Package recorder keeps traces in a SQLite database. Whatever it stores has
// been redacted, and many processes may write to one database at once.
package recorder

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrNotFound is the cause when a session, a call or the database itself does not exist.
var ErrNotFound = errors.New("not found")

// patience is how long one statement waits for another process's lock.
var patience = 10 * time.Second

// A Store is a trace database. It is safe for concurrent use.
type Store struct {
	path string
	key  func() []byte

	// dead holds the ids of open sessions whose writers are known to be gone.
	dead sync.Map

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

// Close releases the database. Close each Recording first.
func (s *Store) Close() error {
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

// connect opens the database on first use. Only a writer may create it.
func (s *Store) connect(create bool) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		return s.db, nil
	}
	if create {
		if err := createPrivate(s.path); err != nil {
			return nil, err
		}
	}
	file, err := filepath.EvalSymlinks(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	identity, err := os.Stat(file)
	switch {
	case err != nil:
		return nil, err
	case !identity.Mode().IsRegular():
		return nil, errors.New("not a regular file\n  hint: give --db the path of a file, such as traces.db")
	case identity.Size() == 0 && identity.Mode().Perm() != 0o600: // made for us, as by touch
		if err := os.Chmod(file, 0o600); err != nil {
			return nil, err
		}
	}
	db, err := sql.Open("sqlite", dataSource(file))
	if err != nil {
		return nil, err
	}
	// SQLite does not wait when two processes turn a new file to WAL at once.
	deadline := time.Now().Add(patience)
	for err = migrate(db); isBusy(err) && time.Now().Before(deadline); err = migrate(db) {
		time.Sleep(5 * time.Millisecond)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.db, s.file, s.identity = db, file, identity
	return db, nil
}

func dataSource(file string) string {
	query := url.Values{"mode": {"rw"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", patience.Milliseconds()),
		"synchronous(normal)", "trusted_schema(off)", "journal_size_limit(67108864)",
		// A longer checkpoint would outlast what the queue can take meanwhile.
		fmt.Sprintf("wal_autocheckpoint(%d)", queueLimit/pageBytes),
	}}
	path := "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
}

// createPrivate makes an empty file that only the user can read. SQLite gives
// its WAL the same mode.
func createPrivate(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if filepath.Base(dir) == ".mcpbench" {
		if err := createNew(filepath.Join(dir, ".gitignore"), "*\n"); err != nil {
			return err
		}
	}
	return createNew(path, "")
}

// createNew never opens a file that exists: closing it would drop the locks
// that SQLite holds on it elsewhere in this process.
func createNew(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// stillThere notices a file that was deleted, to which SQLite would go on writing.
func (s *Store) stillThere() error {
	if now, err := os.Stat(s.file); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(now, s.identity) {
		return errors.New("the database was deleted or replaced while in use")
	}
	return nil
}

func isBusy(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == sqlite3.SQLITE_BUSY
}

func (s *Store) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

// query calls row for each row of the result, until it returns an error.
func (s *Store) query(row func(*sql.Rows) error, query string, args ...any) error {
	db, err := s.connect(false)
	if err != nil {
		return s.wrap(err)
	}
	rows, err := db.QueryContext(context.Background(), query, args...)
	if err != nil {
		return s.wrap(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return s.wrap(err)
		}
	}
	return s.wrap(rows.Err())
}
