package drive

import (
	"bytes"
	"sync"
)

// A tail keeps the last lines that a program printed.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 2 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	// Only whole lines are dropped: redaction would miss half a secret.
	for t.text = append(t.text, p...); len(t.text) > most; {
		_, t.text, _ = bytes.Cut(t.text, []byte("\n"))
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(bytes.TrimSpace(t.text))
}
