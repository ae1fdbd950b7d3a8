package recorder

import (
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

// scrub reads the session twice: a secret may be echoed before its key shows it to be one.
func (s *Store) scrub(session *Session, r *redact.Redactor) (changed bool, err error) {
	r = orBuiltin(r).With() // what it learns stays with this session
	var before, after checksum
	feed := func(add func(trace.Event)) error {
		before, after = checksum{}, checksum{}
		write, flush := r.Events(func(e trace.Event) {
			after.add(e)
			add(e)
		})
		defer flush()
		for e, err := range s.Events(session.ID, 0, session.Events) {
			if err != nil {
				return err
			}
			before.add(*e)
			write(*e)
		}
		return nil
	}
	if err := feed(func(trace.Event) {}); err != nil {
		return false, err
	}
	clean := redactSession(session.Session, r)
	err = s.transact(func(tx *tx) { tx.rewrite(session.ID, clean, false, feed) })
	return before != after || clean.Name != session.Name, err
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
