package recorder

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// Save stores a finished trace in one commit, and sets its ID and those of its
// Call events. It changes nothing else in t.
func (s *Store) Save(t *trace.Trace, opts Options) error {
	r := newRecording()
	r.queue, r.end = slices.Clone(t.Events), &t.Session
	r.stop()
	id, err := r.run(s, t.Session, opts)
	if err != nil {
		return err
	}
	t.ID = id
	return s.setCallIDs(t)
}
