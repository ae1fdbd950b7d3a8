package recorder

import "github.com/mcpbench/mcpbench/internal/trace"

// Save stores a finished trace, and sets its ID and those of its Call events.
// It changes nothing else in t. Several goroutines may save at once, and then
// share the work of redaction.
func (s *Store) Save(t *trace.Trace, opts Options) error {
	enc, err := encodeWhole(t.Session, opts, func(enc *encoder) error {
		for i := range t.Events {
			enc.add(&t.Events[i])
		}
		return nil
	})
	if err != nil {
		return err
	}
	b, id := enc.take(false), int64(0)
	if err := s.transact(func(tx *tx) { id = b.write(tx, 0) }); err != nil {
		return err
	}
	t.ID = id
	ids := make([]int64, len(b.calls))
	for i, row := range b.calls {
		ids[i] = row.id
	}
	setCallIDs(t, ids)
	return nil
}

func setCallIDs(t *trace.Trace, ids []int64) {
	for i := range t.Events {
		if c := t.Events[i].Call; c != nil && len(ids) > 0 && t.Origin != trace.Recorded {
			c.ID, ids = ids[0], ids[1:]
		}
	}
}
