package drive

import (
	"bytes"
	"sync"
)

// An outputTail keeps the last lines that a program printed.
type outputTail struct {
	mu   sync.Mutex
	text []byte
}

func (t *outputTail) Write(p []byte) (int, error) {
	const most = 2 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	// Only whole lines are dropped: redaction would miss half a secret.
	t.text = append(t.text, p...)
	for len(t.text) > most {
		_, t.text, _ = bytes.Cut(t.text, []byte("\n"))
	}
	return len(p), nil
}

func (t *outputTail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(bytes.TrimSpace(t.text))
}
