package recorder

import (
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
