package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A chunk is a run of events in one row: a row for each event would cost
// several times what forwarding it does. The schema describes the columns.
type chunk struct {
	first       int
	heads, data []byte
}

// chunkSize is the size at which a chunk is full. An event is never split.
const chunkSize = 64 << 10

// A span finds a payload: its chunk, its offset in that chunk's data, and its size.
type span [3]int

// The kinds of event that are not frames. A frame has its wire.Kind.
const (
	kindOpen = -1
	kindCall = -2
	kindNote = -3
)

// details are the facts of an event that few events have.
type details struct {
	HTTP  *wire.HTTP  `json:"http,omitempty"`
	Exit  *wire.Exit  `json:"exit,omitempty"`
	Fault string      `json:"fault,omitempty"`
	Open  *trace.Conn `json:"open,omitempty"`
	Call  *trace.Call `json:"call,omitempty"`
	Note  *trace.Note `json:"note,omitempty"`
	// Spans find a call's params, result and error, or the definitions in a
	// note's catalog. As bytes they stay exact, which in JSON they would not.
	Spans []span `json:"spans,omitempty"`
}

// A packer puts events into chunks.
type packer struct {
	events int
	open   chunk
	full   []chunk
	// The next chunk is likely to need as much room as the last.
	headsRoom, dataRoom int
	// recent are the newest data frames, oldest first. A payload that lies
	// within one is not stored again.
	recent []stored
}

type stored struct {
	data []byte
	span span
}

// add packs an event, and returns the spans in its details.
func (p *packer) add(e *trace.Event, remember int) []span {
	if len(p.open.data)+len(p.open.heads)+len(e.Frame.Data) > chunkSize {
		p.seal()
	}
	kind, body, d := p.split(e, remember)
	heads := p.open.heads
	if len(heads) == 0 {
		heads = append(make([]byte, 0, p.headsRoom), '[')
	}
	heads = appendInts(append(heads, '['), int64(e.At), int64(e.Conn), int64(kind), int64(e.From), int64(e.Side),
		bit(e.Frame.Partial), int64(e.Frame.Exchange), int64(body[0]), int64(body[1]), int64(body[2]))
	if kind < 0 || d.HTTP != nil || d.Exit != nil || d.Fault != "" {
		heads = append(append(heads, ','), marshal(d)...)
	}
	p.open.heads = append(heads, "],"...)
	p.events++
	return d.Spans
}

// split stores the payloads of an event, and returns the rest.
func (p *packer) split(e *trace.Event, remember int) (kind int, body span, d details) {
	switch {
	case e.Open != nil:
		return kindOpen, body, details{Open: e.Open}
	case e.Call != nil:
		spans := []span{p.place(e.Call.Params), p.place(e.Call.Result), p.place(e.Call.Error)}
		return kindCall, body, details{Call: e.Call, Spans: spans}
	case e.Note != nil:
		note := *e.Note
		body, note.Data = p.store(note.Data), nil
		if note.Catalog != nil {
			catalog := *note.Catalog
			catalog.Tools, note.Catalog = slices.Clone(catalog.Tools), &catalog
			for i := range catalog.Tools {
				d.Spans = append(d.Spans, p.store(catalog.Tools[i].Definition))
				catalog.Tools[i].Definition = nil
			}
		}
		d.Note = &note
		return kindNote, body, d
	}
	f := &e.Frame
	if last := len(p.recent) - 1; last >= 0 && bytes.Equal(p.recent[last].data, f.Data) {
		body = p.recent[last].span // as when two taps see one frame
	} else if body = p.store(f.Data); f.Kind == wire.Data {
		p.recent = append(slices.Delete(p.recent, 0, max(0, len(p.recent)+1-remember)), stored{f.Data, body})
	}
	return int(f.Kind), body, details{HTTP: f.HTTP, Exit: f.Exit, Fault: f.Fault}
}

func (p *packer) store(data []byte) span {
	at := span{p.open.first, len(p.open.data), len(data)}
	switch {
	case len(data) == 0:
		return span{}
	case len(p.open.data) == 0 && len(data) >= chunkSize:
		p.open.data = slices.Clip(data) // frames never change, so this needs no copy
	case len(p.open.data) == 0:
		p.open.data = append(make([]byte, 0, p.dataRoom), data...)
	default:
		p.open.data = append(p.open.data, data...)
	}
	return at
}

// place finds a payload in a recent frame, or else stores it.
func (p *packer) place(payload string) span {
	if payload == "" {
		return span{}
	}
	want := unsafe.Slice(unsafe.StringData(payload), len(payload))
	for _, frame := range slices.Backward(p.recent) {
		// A payload is usually a view of its frame, and then needs no search.
		at := int(uintptr(unsafe.Pointer(&want[0])) - uintptr(unsafe.Pointer(unsafe.SliceData(frame.data))))
		if at < 0 || at > len(frame.data)-len(want) {
			at = bytes.Index(frame.data, want)
		}
		if at >= 0 {
			return span{frame.span[0], frame.span[1] + at, len(want)}
		}
	}
	return p.store(want)
}

// seal ends the open chunk.
func (p *packer) seal() {
	if heads := p.open.heads; len(heads) > 0 {
		heads[len(heads)-1] = ']'
		p.full = append(p.full, p.open)
		p.headsRoom, p.dataRoom = min(len(heads)*9/8, chunkSize), min(len(p.open.data)*9/8, chunkSize)
		p.open = chunk{first: p.events}
	}
}

func appendInts(out []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		out = append(strconv.AppendInt(out, n, 10), ',')
	}
	return out[:len(out)-1]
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

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// marshal is for our own types, which always encode.
func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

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
