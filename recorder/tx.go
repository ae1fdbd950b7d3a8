package recorder

import (
	"context"
	"database/sql"
)

// A tx runs statements on the store's one writing connection. After an error
// it does nothing more, so its user need not check each step.
type tx struct {
	store *Store
	err   error
	// upgraded says that the transaction has seen to the format.
	upgraded bool
}

// transact runs work in one transaction, which holds the write lock throughout.
func (s *Store) transact(work func(*tx)) error { return s.transactWhen(always, work) }

// transactWhen is transact with no end to its wait for the lock until urgent holds.
func (s *Store) transactWhen(urgent func() bool, work func(*tx)) error {
	return s.writeWait.retry(urgent, func() error {
		return s.exclusive(func(t *tx) {
			t.exec(`BEGIN IMMEDIATE`)
			if t.err != nil {
				return
			}
			work(t)
			t.exec(`COMMIT`)
			if t.err != nil {
				(&tx{store: s}).exec(`ROLLBACK`) // it fails if SQLite has rolled back already
			} else if t.upgraded {
				s.upgraded.Store(true)
			}
		})
	})
}

// exclusive runs work on the writing connection, outside a transaction.
func (s *Store) exclusive(work func(*tx)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.writer == nil {
		db, err := s.connect(true)
		if err == nil {
			s.writer, err = db.Conn(context.Background())
		}
		if err != nil {
			return s.wrap(err)
		}
		s.prepared = map[string]*sql.Stmt{}
	}
	t := &tx{store: s, err: s.checkFileExists()}
	work(t)
	return s.wrap(t.err)
}

func (t *tx) prepare(query string) *sql.Stmt {
	stmt := t.store.prepared[query]
	if t.err == nil && stmt == nil {
		stmt, t.err = t.store.writer.PrepareContext(context.Background(), query)
		if t.err == nil {
			t.store.prepared[query] = stmt
		}
	}
	return stmt
}

func (t *tx) exec(query string, args ...any) {
	if stmt := t.prepare(query); t.err == nil {
		_, t.err = stmt.Exec(args...)
	}
}

// scan reads the one row of a query.
func (t *tx) scan(query string, into ...any) {
	if stmt := t.prepare(query); t.err == nil {
		t.err = stmt.QueryRow().Scan(into...)
	}
}

// pragma changes a setting. Many take effect as they are prepared, so none is kept prepared.
func (t *tx) pragma(setting string) {
	if t.err == nil {
		_, t.err = t.store.writer.ExecContext(context.Background(), "PRAGMA "+setting)
	}
}

// fail keeps the first error.
func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}
