package recorder

import (
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Scrub redacts stored sessions again, and leaves their old bytes nowhere in
// the file or its WAL. Ids and sizes stay as they were. It returns the sessions
// that changed. A live one is left as it is, and named in the error.
func (s *Store) Scrub(sessions []*Session, r *redact.Redactor) (changed []*Session, err error) {
	var errs []error
	for _, session := range sessions {
		if session.Live {
			errs = append(errs, errLive(session))
			continue
		}
		did, err := s.scrub(session, r)
		if err != nil {
			errs = append(errs, fmt.Errorf("session %s was not scrubbed: %w", words.SessionID(session.ID), err))
		} else if did {
			changed = append(changed, session)
		}
	}
	return changed, errors.Join(append(errs, s.compact())...)
}

func (s *Store) scrub(session *Session, r *redact.Redactor) (changed bool, err error) {
	var before, after checksum
	enc, err := encodeWhole(session.Session, Options{Redactor: r}, func(enc *encoder) error {
		before, after, enc.observe = checksum{}, checksum{}, after.add
		for e, err := range s.Events(session.ID, 0, session.Events) {
			if err != nil {
				return err
			}
			before.add(*e)
			enc.add(e)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	changed = before != after || enc.session.Name != session.Name
	if err := s.copyStoredFacts(enc, session.ID); err != nil {
		return false, err
	}
	b := enc.take(false)
	return changed, s.transact(func(tx *tx) {
		deleteSession(tx, session.ID)
		b.write(tx, session.ID)
	})
}

// A checksum sums up events, to tell the user whether a scrub changed any.
// Stderr is summed apart, as a redactor may join or delay its pieces.
type checksum struct{ stderr, rest uint32 }

func (f *checksum) add(e trace.Event) {
	if e.Frame.Kind == wire.Stderr {
		f.stderr = crc32.Update(f.stderr, crc32.IEEETable, e.Frame.Data)
		return
	}
	var p packer
	p.add(&e, 1)
	f.rest = crc32.Update(crc32.Update(f.rest, crc32.IEEETable, p.open.heads), crc32.IEEETable, p.open.data)
}

// copyStoredFacts copies what the events alone do not tell: ids, sizes before the
// first redaction, and whose commands these are.
func (s *Store) copyStoredFacts(enc *encoder, id int64) error {
	conns, err := s.Connections(id)
	if err != nil {
		return err
	}
	own := map[int]bool{}
	for _, c := range conns {
		own[c.Number] = c.Own
	}
	for _, c := range enc.changedConns {
		c.foreign = !own[c.Number]
	}
	n := 0
	err = s.query(func(rows *sql.Rows) error {
		n++
		if n > len(enc.newCalls) {
			return nil
		}
		row := enc.newCalls[n-1]
		return rows.Scan(&row.id, &row.ResultSize)
	}, `SELECT id, result_size FROM call WHERE session = ? ORDER BY id`, id)
	if err == nil && n != len(enc.newCalls) {
		err = fmt.Errorf("these rules would hide the protocol itself"+
			"\n  hint: use a narrower rule, or delete the session with mcpbench trace prune %s", words.SessionID(id))
	}
	return err
}
