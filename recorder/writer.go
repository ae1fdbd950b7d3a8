package recorder

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A writer stores one recording. It encodes a batch while the one before is
// committed, since redacting a large message takes about as long as writing one.
type writer struct {
	*Recording
	store *Store
	opts  Options
	enc   *encoder
	// swept counts the bytes that have been searched for late secrets, and seals the seals.
	swept int64
	seals int

	// committing runs one commit at a time, which owns the fields below.
	committing errgroup.Group
	id         int64
	live       *flock.Flock
	// events counts those that are stored.
	events int
	// client is the name that is stored for the host.
	client string
}

// run stores the events as they come, and returns the session's id, or zero.
func (r *Recording) run(s *Store, session trace.Session, opts Options) (int64, error) {
	defer r.stop()
	opts.Redactor = orBuiltin(opts.Redactor)
	w := &writer{Recording: r, store: s, opts: opts, enc: newEncoder(redactSession(session, opts.Redactor), opts.Capture)}
	w.enc.provoked = opts.Provoked
	err := w.writeBatches()
	if err != nil {
		r.stop()
		s.noteFailure(w.id, err)
	}
	defer releaseLock(w.live) // so that nobody else sweeps meanwhile
	if err == nil && w.seals > 0 {
		if err := s.sweep(w.id); err != nil {
			return w.id, fmt.Errorf("a secret may remain in %w\n  hint: once that is put right, run mcpbench trace scrub %s", err, words.SessionID(w.id))
		}
	}
	return w.id, err
}

func (w *writer) writeBatches() error {
	cleaner := newCleaner(w.opts.Redactor)
	var events []trace.Event
	for {
		var last bool
		events, last = w.next(events[:0])
		clean, late := cleaner.clean(events, last)
		seals, err := w.hideLate(late)
		if err != nil {
			return err
		}
		for _, e := range clean {
			w.enc.add(e)
		}
		clear(clean)
		clear(events)
		if last {
			w.finish()
		}
		b := w.enc.take(!last)
		b.chunks = append(b.chunks, seals...)
		if err := w.committing.Wait(); err != nil {
			return err
		}
		if last {
			return w.write(b)
		}
		w.committing.Go(func() error { return w.write(b) })
	}
}

func (w *writer) finish() {
	s := &w.enc.session
	if end := w.ending(); end != nil {
		s.Duration, s.Incomplete = max(s.Duration, end.Duration), w.opts.Redactor.Text(end.Incomplete)
	} else if !s.Simulated {
		s.Duration = max(s.Duration, time.Since(s.Started))
	}
	w.enc.finish()
}

// write commits a batch. A session that ends within its first needs no lock.
func (w *writer) write(b *batch) error {
	var id int64
	err := w.commit(func(tx *tx) {
		id = b.write(tx, w.id)
		if w.id == 0 && w.opts.Run != 0 && b.session.Simulated {
			tx.markExpiring(id, w.opts.Run)
		}
		if w.id == 0 && w.opts.HostRun != "" {
			tx.join(id, w.opts.HostRun)
		}
		if w.opts.HostRun != "" && b.session.client != w.client {
			tx.nameClient(id, b.session.client)
		}
		if w.id == 0 && b.open && tx.err == nil {
			w.live, tx.err = w.store.markLive(id)
		}
	})
	if err != nil {
		w.stop()
		return err
	}
	w.id, w.events, w.client = id, b.session.Events, b.session.client
	return nil
}

// commit waits for another process's lock without end while that holds nobody up.
func (w *writer) commit(write func(*tx)) error {
	waiting := time.AfterFunc(lockedAfter, func() { w.setLocked(true) })
	defer w.setLocked(false)
	defer waiting.Stop()
	return w.store.transactWhen(w.blocksCaller, func(tx *tx) {
		waiting.Stop() // only a lock lets the queue grow; a slow disk makes Write wait
		write(tx)
	})
}

// hideLate sees to secrets that may stand in earlier batches. It sweeps those
// now if that is quick, and else returns a seal to be committed with this batch.
func (w *writer) hideLate(late *redact.Late) ([]chunk, error) {
	size := w.enc.session.Bytes
	switch {
	case late == nil || size == 0:
		return nil, nil
	case w.seals == 0 && size <= mostSweptAtOnce && w.swept+size <= mostSweptInAll:
		w.swept += size
		return nil, w.sweepNow(late)
	}
	w.seals++
	return []chunk{{first: -w.seals, heads: []byte("[]"), data: late.Seal()}}, nil
}

// sweepNow takes secrets out of the batches that are stored, before the batch that gave them away is.
func (w *writer) sweepNow(late *redact.Late) error {
	if err := w.committing.Wait(); err != nil {
		return err
	}
	found, err := w.store.holds(w.id, w.events, late)
	if err != nil || !found {
		return err
	}
	var enc *encoder
	err = w.commit(func(tx *tx) { enc = tx.hide(w.id, w.enc.session.Session, w.events, true, late) })
	if err != nil {
		return err
	}
	enc.summarize, enc.provoked = w.enc.summarize, w.enc.provoked
	w.enc = enc
	_ = w.store.exclusive((*tx).emptyWAL) // in case of a kill; Store.Close waits for it
	return nil
}

// noteFailure tries to say why a session is incomplete. Its row already says that it is.
func (s *Store) noteFailure(id int64, cause error) {
	if id != 0 && !isBusy(cause) {
		_ = s.transact(func(tx *tx) {
			tx.exec(`UPDATE session SET incomplete = ? WHERE id = ?`, "the store failed: "+cause.Error(), id)
		})
	}
}

// redactSession hides the secrets in a session's own texts, and gives it a start.
func redactSession(s trace.Session, r *redact.Redactor) trace.Session {
	s = r.Trace(&trace.Trace{Session: s}).Session
	s.Started = cmp.Or(s.Started, time.Now())
	return s
}
