package stdio

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const (
	headSize = 4 << 10
	tailSize = 256
)

// A lineSkimmer reads the messages in lines that arrive in pieces, and keeps
// only the two ends of each, since a relayed line may be of any length. That is
// enough: the id and the method stand before or after the one large member.
type lineSkimmer struct {
	head, tail []byte
	size       int
}

// add takes a piece, and returns the messages of a line that it ends, which are
// good until the next call. A long line gives one, with only its type, id and method.
func (s *lineSkimmer) add(f wire.Frame) (msgs []wire.Message, batch bool) {
	s.size += len(f.Data)
	s.head = append(s.head, f.Data[:min(len(f.Data), headSize-len(s.head))]...)
	s.tail = append(s.tail, lastBytes(f.Data, tailSize)...)
	s.tail = append(s.tail[:0], lastBytes(s.tail, tailSize)...)
	if f.Partial {
		return nil, false
	}
	head, tail, whole := s.head, s.tail, s.size <= headSize
	s.head, s.tail, s.size = s.head[:0], s.tail[:0], 0
	if whole {
		return wire.Parse(head)
	}
	first := wire.JSON(head)
	batch = first.IsArray()
	if batch {
		first = first.Get("0")
	}
	last := lastMembers(tail, batch)
	m := wire.Message{ID: cmp.Or(first.Get("id").Raw, last.Get("id").Raw), Method: cmp.Or(first.Get("method").Str, last.Get("method").Str)}
	switch {
	case m.ID == "":
		return nil, batch
	case m.Method != "":
		m.Type = wire.Request
	case first.Get("result").Exists(), first.Get("error").Exists():
		m.Type = wire.Response
	}
	return []wire.Message{m}, batch
}

func lastBytes(data []byte, n int) []byte { return data[max(len(data)-n, 0):] }

// lastMembers returns, as an object, the members of a line's last message that
// its tail holds whole. They follow the first comma after which an object is valid.
func lastMembers(tail []byte, batch bool) gjson.Result {
	opening, path := "{", "@this"
	if batch {
		opening, path = "[{", "@reverse.0"
	}
	for i, c := range tail {
		if c != ',' {
			continue
		}
		if text := append([]byte(opening), tail[i+1:]...); wire.Valid(text) {
			return wire.JSON(text).Get(path)
		}
	}
	return gjson.Result{}
}
