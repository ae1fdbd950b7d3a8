package recorder

import (
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// run is the writer. It has two stages, since redacting a large message takes
// about as long as writing one.
func (r *Recording) run(s *Store, session trace.Session, opts Options) error {
	defer r.stop()
	opts, err := opts.withRedactor()
	if err != nil {
		return err
	}
	batches := make(chan *batch)
	go r.encode(newEncoder(session, opts), batches)
	err = r.write(s, batches)
	r.stop()
	for range batches { // after a failure, the rest is dropped
	}
	return err
}

func (r *Recording) encode(enc *encoder, batches chan<- *batch) {
	defer close(batches)
	batches <- enc.take(true)
	var events []trace.Event
	for last := false; !last; {
		<-r.notEmpty
		select {
		case <-r.commitNow:
		case <-time.After(commitInterval):
		}
		events, last = r.take(events[:0])
		for i := range events {
			enc.add(&events[i])
		}
		clear(events)
		if last {
			if s := &enc.session; !s.Simulated {
				s.Duration = max(s.Duration, time.Since(s.Started))
			}
			enc.finish()
		}
		batches <- enc.take(!last)
	}
}

func (r *Recording) write(s *Store, batches <-chan *batch) error {
	var id int64
	var live *flock.Flock
	defer func() { releaseLock(live) }()
	first := <-batches
	err := r.commit(s, func(tx *tx) {
		id = first.write(tx, 0)
		if tx.err == nil {
			live, tx.err = s.markLive(id)
		}
	})
	if err != nil {
		return err
	}
	for b := range batches {
		if err := r.commit(s, func(tx *tx) { b.write(tx, id) }); err != nil {
			r.stop()
			s.noteFailure(id, err)
			return err
		}
	}
	return nil
}

// commit retries while another process has the lock, until Write or Close has to wait for it.
func (r *Recording) commit(s *Store, write func(*tx)) error {
	waiting := time.AfterFunc(lockedAfter, func() { r.setLocked(true) })
	defer r.setLocked(false)
	defer waiting.Stop()
	for lastTry := false; ; lastTry = r.blocksCaller() {
		err := s.transact(func(tx *tx) {
			waiting.Stop() // only a lock lets the queue grow; a slow disk makes Write wait
			write(tx)
		})
		if lastTry || !isBusy(err) {
			return err
		}
	}
}

// noteFailure tries to say why a session is incomplete. Its row already says that it is.
func (s *Store) noteFailure(id int64, cause error) {
	if !isBusy(cause) {
		_ = s.transact(func(tx *tx) {
			tx.exec(`UPDATE session SET incomplete = ? WHERE id = ?`, "the store failed: "+cause.Error(), id)
		})
	}
}
