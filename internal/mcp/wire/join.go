package wire

import (
	"bytes"
	"maps"
	"slices"
	"sync"
)

// MaxMessage is the size in bytes of the largest message that is read whole.
const MaxMessage = 256 << 20

// Join returns a sink that passes whole lines to next, putting Partial frames
// together. What stays Partial is a fragment: the stream ended inside it, or
// it passed MaxMessage.
func Join(next Sink) Sink {
	j := &joiner{held: map[uint64]*partialLine{}}
	return func(f Frame) {
		fragments, pass := j.add(&f)
		for _, fragment := range fragments {
			next(fragment)
		}
		if pass {
			next(f)
		}
	}
}

type joiner struct {
	mu   sync.Mutex
	held map[uint64]*partialLine
}

// A partialLine is the pieces of a line whose end is yet to come.
type partialLine struct {
	first  Frame
	pieces [][]byte
	size   int
}

// add returns the fragments that f cuts off, and whether f itself, which it
// may have completed, goes on.
func (j *joiner) add(f *Frame) (fragments []Frame, pass bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	held := j.held[f.Exchange]
	switch {
	case f.Kind == End:
		for _, exchange := range slices.Sorted(maps.Keys(j.held)) {
			fragments = append(fragments, j.take(exchange, true))
		}
	case f.Kind == Done && held != nil:
		fragments = append(fragments, j.take(f.Exchange, true))
	case f.Kind == Data && (f.Partial || held != nil):
		if held == nil {
			held = &partialLine{first: *f}
			j.held[f.Exchange] = held
		}
		held.pieces = append(held.pieces, f.Data)
		held.size += len(f.Data)
		if f.Partial && held.size <= MaxMessage {
			return nil, false
		}
		*f = j.take(f.Exchange, held.size > MaxMessage)
	}
	return fragments, true
}

func (j *joiner) take(exchange uint64, partial bool) Frame {
	held := j.held[exchange]
	delete(j.held, exchange)
	f := held.first
	f.Data, f.Partial = bytes.Join(held.pieces, nil), partial
	return f
}
