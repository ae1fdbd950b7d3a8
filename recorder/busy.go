package recorder

import (
	"errors"
	"sync"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// busyTimeout is how long the store waits for another process's lock. SQLite
// itself never waits: it could not share one wait among many statements.
var busyTimeout = 10 * time.Second

// errReaders is a checkpoint's way to be busy.
var errReaders = errors.New("another program is reading it")

func isBusy(err error) bool { return hasCode(err, sqlite3.SQLITE_BUSY) || errors.Is(err, errReaders) }

// A lockWait is one wait for a lock, which all who need that lock share. Once it
// is over, each tries once and does not wait, until one of them gets through.
type lockWait struct {
	mu    sync.Mutex
	since time.Time
}

// retry calls try until it is not busy. The wait counts only while urgent holds.
func (w *lockWait) retry(urgent func() bool, try func() error) error {
	for {
		err := try()
		if !isBusy(err) {
			w.end()
			return err
		}
		if urgent() && w.isOver() {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func always() bool { return true }

func (w *lockWait) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Time{}
}

func (w *lockWait) isOver() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() {
		w.since = time.Now()
	}
	return time.Since(w.since) >= busyTimeout
}
