package view

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"

	"github.com/mcpbench/mcpbench/internal/escape"
)

// A jsonStream writes a document piece by piece, escaped as reports.JSON does.
type jsonStream struct {
	out *bufio.Writer
	buf bytes.Buffer
	enc *json.Encoder
	err error
}

func newJSONStream(w io.Writer) *jsonStream {
	s := &jsonStream{out: bufio.NewWriterSize(w, 64<<10)}
	s.enc = json.NewEncoder(&s.buf)
	s.enc.SetEscapeHTML(false)
	return s
}

// encode returns v on one line.
func (s *jsonStream) encode(v any) string {
	s.buf.Reset()
	if err := s.enc.Encode(v); err != nil {
		s.err = err
	}
	return escape.JSON(bytes.TrimSpace(s.buf.Bytes()))
}

func (s *jsonStream) write(pieces ...string) {
	for _, piece := range pieces {
		if s.err == nil {
			_, s.err = s.out.WriteString(piece)
		}
	}
}

func (s *jsonStream) flush() error {
	if s.err != nil {
		return s.err
	}
	return s.out.Flush()
}

// streamArray writes an array with one item a line, and then end.
func streamArray[T, U any](s *jsonStream, items iter.Seq2[T, error], convert func(T) U, end string) error {
	before, closing := "[\n  ", "[]"
	for item, err := range items {
		if err != nil {
			return err
		}
		s.write(before, s.encode(convert(item)))
		if s.err != nil {
			return s.err
		}
		before, closing = ",\n  ", "\n]"
	}
	s.write(closing, end)
	return s.flush()
}
