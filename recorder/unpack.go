package recorder

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var errDamaged = errors.New("the database is damaged")

// unpack reads one event. The payload function resolves its spans.
func unpack(head gjson.Result, payload func(span) []byte) (trace.Event, error) {
	var n [10]int64
	var d details
	if rest := readInts(head, n[:]); rest.Exists() {
		if err := json.Unmarshal([]byte(rest.Raw), &d); err != nil {
			return trace.Event{}, errDamaged
		}
	}
	e := trace.Event{
		At: time.Duration(n[0]), Conn: int(n[1]), From: trace.Peer(n[3]), Side: trace.Side(n[4]),
		Open: d.Open, Call: d.Call, Note: d.Note,
	}
	body := payload(span{int(n[7]), int(n[8]), int(n[9])})
	switch {
	case d.Open != nil:
	case d.Call != nil:
		if len(d.Spans) != 3 {
			return e, errDamaged
		}
		setPayloads(d.Call, [3]span(d.Spans), payload)
	case d.Note != nil:
		d.Note.At, d.Note.Data = e.At, body
		if c := d.Note.Catalog; c != nil {
			if len(c.Tools) != len(d.Spans) {
				return e, errDamaged
			}
			for i := range c.Tools {
				c.Tools[i].Definition = payload(d.Spans[i])
			}
		}
	default:
		e.Frame = wire.Frame{
			Kind: wire.Kind(n[2]), Data: body, Partial: n[5] != 0, Exchange: uint64(n[6]),
			HTTP: d.HTTP, Exit: d.Exit, Fault: d.Fault,
		}
	}
	return e, nil
}

func setPayloads(c *trace.Call, spans [3]span, payload func(span) []byte) {
	c.Params, c.Result, c.Error = wire.View(payload(spans[0])), wire.View(payload(spans[1])), wire.View(payload(spans[2]))
}

// readInts fills numbers from the start of a JSON array, and returns the item after them.
func readInts(array gjson.Result, numbers []int64) (next gjson.Result) {
	array.ForEach(func(i, item gjson.Result) bool {
		if n := int(i.Num); n < len(numbers) {
			numbers[n] = item.Int()
			return true
		}
		next = item
		return false
	})
	return next
}
