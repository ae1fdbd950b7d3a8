// Package transport carries the seam's frames over stdio and HTTP: to a live
// server (Process, Remote) and from a live client (ServeStdio, Listener).
package transport

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/mcpbench/mcpbench/internal/wire"
)

// errTooLarge reports a message that would have to be held whole and cannot be.
var errTooLarge = fmt.Errorf("a message is larger than the limit of %d MiB", wire.MaxMessage>>20)

// readChunks gives emit each read, to keep, until r fails. Reads share large
// blocks, so a small message costs neither an allocation nor a copy.
func readChunks(r io.Reader, emit func([]byte)) error {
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

// readLines gives next the bytes of r as they arrive, cut at line ends.
func readLines(r io.Reader, next wire.Sink) {
	// However a pipe ends, the stream is over.
	_ = readChunks(r, func(chunk []byte) {
		for len(chunk) > 0 {
			line, rest, ended := bytes.Cut(chunk, []byte("\n"))
			next(wire.Frame{Data: slices.Clip(line), Partial: !ended})
			chunk = rest
		}
	})
}

// wholeLines is wire.Join, but calls tooLarge in place of passing on a line
// past the limit.
func wholeLines(next wire.Sink, tooLarge func()) wire.Sink {
	return wire.Join(func(f wire.Frame) {
		if len(f.Data) > wire.MaxMessage {
			tooLarge()
			return
		}
		next(f)
	})
}

// A lineWriter writes Data frames as stdio does. It is not safe for concurrent use.
type lineWriter struct {
	w       io.Writer
	scratch []byte
}

func (l *lineWriter) write(f wire.Frame) error {
	const worthCopying = 64 << 10
	data := f.Data
	if !f.Partial {
		// A line goes in one write, which wakes its reader once.
		head := max(len(data)-worthCopying, 0)
		if head > 0 {
			if _, err := l.w.Write(data[:head]); err != nil {
				return err
			}
		}
		l.scratch = append(append(l.scratch[:0], data[head:]...), '\n')
		data = l.scratch
	}
	_, err := l.w.Write(data)
	return err
}
