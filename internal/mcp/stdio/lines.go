package stdio

import (
	"bytes"
	"io"
	"slices"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// readLines gives next the bytes of r as they arrive, cut at line ends.
func readLines(r io.Reader, next wire.Sink) {
	// However a pipe ends, the stream is over.
	_ = stream.ReadChunks(r, func(chunk []byte) {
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
