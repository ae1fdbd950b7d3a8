// Package doc reads the files that people write into one tree with positions,
// and decodes that tree strictly into Go values.
package doc

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Kind is the JSON type of a node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// A Node is a value in a file.
type Node struct {
	Kind Kind
	Pos  diag.Pos
	// Text is a string's value, or the JSON of a number or boolean.
	Text string
	// Written is a number or boolean as it was typed, if Text differs.
	Written string
	Items   []*Node
	// Members are in the file's order.
	Members []Member
}

// A Member is a key, which stands at Pos, and its value.
type Member struct {
	Key   string
	Pos   diag.Pos
	Value *Node
}

// Get returns the value of a key, or nil. It may be called on nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, m := range n.Members {
			if m.Key == key {
				return m.Value
			}
		}
	}
	return nil
}

// JSON returns the node as compact JSON, with keys in order and every digit kept.
func (n *Node) JSON() []byte { return n.appendJSON(nil) }

func (n *Node) appendJSON(b []byte) []byte {
	switch n.Kind {
	case Null:
		return append(b, "null"...)
	case String:
		return append(b, wire.Quote(n.Text)...)
	case List:
		b = append(b, '[')
		for i, item := range n.Items {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.appendJSON(b)
		}
		return append(b, ']')
	case Object:
		b = append(b, '{')
		for i, m := range n.Members {
			if i > 0 {
				b = append(b, ',')
			}
			b = m.Value.appendJSON(append(append(b, wire.Quote(m.Key)...), ':'))
		}
		return append(b, '}')
	default:
		return append(b, n.Text...)
	}
}

// Text turns the bytes of a file, in UTF-8 or marked UTF-16, into UTF-8.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// ReadFile returns the text of a file, with "\n" for its line ends. Bytes that
// are not UTF-8 stay, for the reader of each format to judge.
func ReadFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", FileError(path, err)
	}
	defer f.Close()
	var text strings.Builder
	decoded := transform.NewReader(f, unicode.BOMOverride(transform.Nop))
	n, err := io.CopyBuffer(&text, io.LimitReader(decoded, maxFileSize+1), make([]byte, 4096))
	if err != nil {
		return "", FileError(path, err)
	}
	if n > maxFileSize {
		return "", diag.Pos{File: path}.Errorf("the file is larger than the limit of %d MiB", maxFileSize>>20)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n"), nil
}

// FileError tells a failure to read path without naming the path twice.
// errors.Is still finds its cause.
func FileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &fs.PathError{Op: "cannot read", Path: path, Err: err}
}

// A source gives positions in one file.
type source struct {
	file  string
	lines []string
}

func newSource(file, text string) source { return source{file, strings.Split(text, "\n")} }

func (s source) pos(line, column int) diag.Pos {
	p := diag.Pos{File: s.file, Line: line, Column: column}
	if line >= 1 && line <= len(s.lines) {
		p.Source = s.lines[line-1]
	}
	return p
}
