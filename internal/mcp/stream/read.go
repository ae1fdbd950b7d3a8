// Package stream holds what stdio and HTTP share: reading bytes, passing on
// standard error, and the rules for ending a connection.
package stream

import (
	"fmt"
	"io"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// ErrTooLarge reports a message that would have to be held whole and cannot be.
var ErrTooLarge = fmt.Errorf("a message is larger than the limit of %d MiB", wire.MaxMessage>>20)

// ReadChunks gives emit each read, to keep, until r fails. Reads share large
// blocks, so a small message costs neither an allocation nor a copy.
func ReadChunks(r io.Reader, emit func([]byte)) error {
	const smallest, largest = 16 << 10, 256 << 10
	var block []byte
	for size := smallest; ; {
		if len(block) < size/8 {
			block, size = make([]byte, size), min(2*size, largest)
		}
		n, err := r.Read(block)
		if n > 0 {
			emit(block[:n:n])
			block = block[n:]
		}
		if err != nil {
			return err
		}
	}
}

// TrySend sends a value, unless the channel is full.
func TrySend[T any](ch chan<- T, value T) {
	select {
	case ch <- value:
	default:
	}
}
