package view

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"strings"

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

// openObject writes a struct without its closing brace, so that more members can follow.
func (s *jsonStream) openObject(v any) { s.write(strings.TrimSuffix(s.encode(v), "}")) }

// key starts a further member of an open object, on a line of its own.
func (s *jsonStream) key(name string) { s.write(",\n", s.encode(name), ":") }

func (s *jsonStream) member(name string, v any) {
	s.key(name)
	s.write(s.encode(v))
}

func (s *jsonStream) flush() error {
	if s.err != nil {
		return s.err
	}
	return s.out.Flush()
}

// streamLines writes each item as a document on a line.
func streamLines[T, U any](s *jsonStream, items iter.Seq2[T, error], convert func(T) U) error {
	for item, err := range items {
		if err != nil {
			return err
		}
		s.write(s.encode(convert(item)), "\n")
	}
	return s.flush()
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
