package recorder

import "fmt"

// compact rewrites the file and empties the WAL, so that nothing deleted stays in either.
func (s *Store) compact() error {
	err := s.erase(func(tx *tx) { tx.exec(`VACUUM`) }, (*tx).emptyWAL)
	if err == nil {
		removeSpares(s.file)
	}
	return err
}

// mostWiped is the size up to which a store is compacted unasked. A larger one
// would keep other recorders waiting for too long.
const mostWiped = 256 << 20

// wipe follows a rewrite, which has zeroed the old rows. Compacting also catches
// the stray copy that SQLite may leave when it moves a row between pages.
func (s *Store) wipe() error {
	size, err := s.size()
	if err != nil {
		return err
	}
	if size > mostWiped {
		return s.erase((*tx).emptyWAL)
	}
	return s.compact()
}

func (s *Store) erase(steps ...func(*tx)) error {
	for _, step := range steps {
		if err := s.writeWait.retry(always, func() error { return s.exclusive(step) }); err != nil {
			return fmt.Errorf("old bytes remain in %w\n  hint: once that is put right, run mcpbench trace scrub last", err)
		}
	}
	return nil
}

func (t *tx) emptyWAL() {
	var blocked bool
	t.scan(`PRAGMA wal_checkpoint(truncate)`, &blocked, new(int), new(int))
	if blocked {
		t.fail(errReaders)
	}
}
