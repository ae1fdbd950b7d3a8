package recorder

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// storedFacts are what a session's events alone do not tell.
type storedFacts struct {
	// calls are those that have yet to be met again, in order.
	calls []storedCall
	// foreign holds the connections that this user did not make.
	foreign map[int]bool
}

// A storedCall is a call's id, and the size of its result before any redaction.
type storedCall struct {
	id   int64
	size int
	// provoked says that a failure of the call is expected.
	provoked bool
}

// rewrite replaces a session with the redacted events that feed adds, and zeroes
// the old rows. Feed may read the store, which shows the session as it was until
// the commit. The encoder that is returned can carry on an open session.
func (t *tx) rewrite(id int64, session trace.Session, open bool, feed func(add func(trace.Event)) error) *encoder {
	enc := newEncoder(session, Full)
	enc.stored, t.err = t.store.storedFacts(id)
	calls := len(enc.stored.calls)
	t.pragma(`secure_delete = on`)
	defer (&tx{store: t.store}).pragma(`secure_delete = fast`)
	t.deleteSession(id)
	t.revise()
	t.fail(feed(func(e trace.Event) {
		enc.add(cleanEvent{e, &e})
		if len(enc.packer.full)*chunkSize >= batchSize {
			enc.take(true).write(t, id)
		}
	}))
	if !open {
		enc.finish()
	}
	enc.take(open).write(t, id)
	t.ifMembers(func() { t.nameClient(id, enc.session.client) })
	if enc.session.Calls != calls {
		t.fail(fmt.Errorf("these rules would hide the protocol itself"+
			"\n  hint: use a narrower rule, or delete the session with mcpbench trace prune %s", words.SessionID(id)))
	}
	return enc
}

func (s *Store) storedFacts(id int64) (storedFacts, error) {
	facts := storedFacts{foreign: map[int]bool{}}
	conns, err := s.Connections(id)
	for _, c := range conns {
		facts.foreign[c.Number] = !c.Own
	}
	return facts, errors.Join(err, s.query(func(rows *sql.Rows) error {
		var c storedCall
		err := rows.Scan(&c.id, &c.size, &c.provoked)
		facts.calls = append(facts.calls, c)
		return err
	}, `SELECT id, result_size, json_extract(details, '$.expected') IS NOT NULL FROM call WHERE session = ? ORDER BY id`, id))
}

// holds reports whether any of a session's first events holds a late secret.
func (s *Store) holds(id int64, events int, late *redact.Late) (bool, error) {
	from := -1
	err := s.query(func(rows *sql.Rows) error {
		var first int
		var heads, data sql.RawBytes
		if err := rows.Scan(&first, &heads, &data); err != nil {
			return err
		}
		if late.MayBeIn(wire.View(data)) || late.MayBeIn(wire.View(heads)) {
			from = first
			return errStopped
		}
		return nil
	}, `SELECT first, heads, data FROM chunk WHERE session = ? AND first >= 0 ORDER BY first`, id)
	if from < 0 {
		return false, err
	}
	for e, err := range s.eventsWithout(nil, id, from, events) {
		if err != nil {
			return false, err
		}
		if _, changed := late.Hide(*e); changed {
			return true, nil
		}
	}
	return false, nil
}
