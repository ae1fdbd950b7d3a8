package wire

import (
	"bytes"
	"slices"
	"sync"
)

// A Batch gathers the answers that travel in one array. It is safe for
// concurrent use, and a nil one passes each answer on alone.
type Batch struct {
	mu      sync.Mutex
	waiting int
	answers [][]byte
}

// Expect makes the batch wait for one more call of Add.
func (b *Batch) Expect() {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting++
	}
}

// Add takes an answer, which is nil for a request that was cancelled. It
// returns what is now to be sent, or nil.
func (b *Batch) Add(answer []byte) []byte {
	if b == nil {
		return answer
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if answer != nil {
		b.answers = append(b.answers, answer)
	}
	if b.waiting--; b.waiting > 0 || len(b.answers) == 0 {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(b.answers, []byte(",")), []byte("]"))
}
