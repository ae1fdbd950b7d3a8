package recorder

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A packer puts events into chunks.
type packer struct {
	events int
	open   chunk
	full   []chunk
	// The next chunk is likely to need as much room as the last.
	headsCap, dataCap int
	// recent are the newest data frames, oldest first. A payload that lies
	// within one is not stored again.
	recent []recentFrame
}

type recentFrame struct {
	data []byte
	span span
	// lastEnd is where the payload that was last found in data ends.
	lastEnd int
}

// add packs an event, and returns the span of its bytes and those in its details.
func (p *packer) add(e *trace.Event, remember int) (body span, spans []span) {
	if len(p.open.data)+len(p.open.heads)+len(e.Frame.Data) > chunkSize {
		p.closeChunk()
	}
	kind, body, d := p.split(e, remember)
	heads := p.open.heads
	if len(heads) == 0 {
		heads = append(make([]byte, 0, p.headsCap), '[')
	}
	heads = appendInts(append(heads, '['), int64(e.At), int64(e.Conn), int64(kind), int64(e.From), int64(e.Side),
		bit(e.Frame.Partial), int64(e.Frame.Exchange), int64(body[0]), int64(body[1]), int64(body[2]))
	if kind < 0 || d.HTTP != nil || d.Exit != nil || d.Fault != "" {
		heads = append(append(heads, ','), marshal(d)...)
	}
	p.open.heads = append(heads, "],"...)
	p.events++
	return body, d.Spans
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
	} else {
		body = p.store(f.Data)
		if f.Kind == wire.Data {
			p.recent = append(slices.Delete(p.recent, 0, max(0, len(p.recent)+1-remember)), recentFrame{data: f.Data, span: body})
		}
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
		p.open.data = append(make([]byte, 0, p.dataCap), data...)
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
	for i := range slices.Backward(p.recent) {
		frame := &p.recent[i]
		at := frame.find(payload)
		if at >= 0 {
			return span{frame.span[0], frame.span[1] + at, len(payload)}
		}
	}
	return p.store([]byte(payload))
}

// find returns the offset of a payload, or -1. It looks first after the last one
// found, or the messages of a long batch would take quadratic time.
func (f *recentFrame) find(payload string) int {
	for _, from := range slices.Compact([]int{f.lastEnd, 0}) {
		if at := strings.Index(wire.View(f.data[from:]), payload); at >= 0 {
			f.lastEnd = from + at + len(payload)
			return from + at
		}
	}
	return -1
}

// closeChunk ends the open chunk.
func (p *packer) closeChunk() {
	if heads := p.open.heads; len(heads) > 0 {
		heads[len(heads)-1] = ']'
		p.full = append(p.full, p.open)
		p.headsCap, p.dataCap = min(len(heads)*9/8, chunkSize), min(len(p.open.data)*9/8, chunkSize)
		p.open = chunk{first: p.events}
	}
}

func appendInts(out []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		out = append(strconv.AppendInt(out, n, 10), ',')
	}
	return out[:len(out)-1]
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
