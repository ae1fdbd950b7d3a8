package recorder

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"
)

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
	case identity.Size() == 0 && identity.Mode().Perm() != 0o600: // an empty file, as touch makes
		if err := os.Chmod(file, 0o600); err != nil {
			return nil, err
		}
	}
	db, err := openAsAllowed(file, create)
	if hasCode(err, sqlite3.SQLITE_NOTADB) {
		if err := finishOverwrite(file); err != nil {
			return nil, err
		}
		db, err = openAsAllowed(file, create)
	}
	if err != nil {
		return nil, err
	}
	s.db, s.file, s.identity = db, file, identity
	return db, nil
}

func openAsAllowed(file string, mustWrite bool) (*sql.DB, error) {
	db, err := openFile(file, readWrite())
	if !mustWrite && cannotWrite(err) {
		return openFile(file, readOnly(file))
	}
	return db, err
}

func openFile(file string, options url.Values) (*sql.DB, error) {
	options.Add("_pragma", "trusted_schema(off)")
	db, err := sql.Open("sqlite", fileURI(file, options))
	if err != nil {
		return nil, err
	}
	if err := prepareFile(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func readWrite() url.Values {
	return url.Values{"mode": {"rw"}, "_pragma": {
		"synchronous(normal)", "secure_delete(fast)", "journal_size_limit(67108864)",
		// A longer checkpoint would outlast what the queue can take meanwhile.
		fmt.Sprintf("wal_autocheckpoint(%d)", queueLimit/pageBytes),
	}}
}

// readOnly is for a file beside which SQLite cannot make the WAL's index, which
// shows that nobody is writing it. A WAL that was left behind is still read.
func readOnly(file string) url.Values {
	if wal, err := os.Stat(file + "-wal"); err != nil || wal.Size() == 0 {
		return url.Values{"mode": {"ro"}, "immutable": {"1"}}
	}
	withoutLocks := "unix-none"
	if runtime.GOOS == "windows" {
		withoutLocks = "win32-none"
	}
	return url.Values{"mode": {"ro"}, "vfs": {withoutLocks}, "_pragma": {"locking_mode(exclusive)"}}
}

func fileURI(file string, options url.Values) string {
	path := "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String()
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

// checkFileExists notices a file that was deleted, which SQLite would go on using.
func (s *Store) checkFileExists() error {
	if now, err := os.Stat(s.file); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(now, s.identity) {
		return errors.New("the database was deleted or replaced while in use")
	}
	return nil
}
