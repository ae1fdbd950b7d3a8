package httpx

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const (
	eventStream = "text/event-stream"
	// endpointEvent starts the Aside in which an HTTP+SSE server says where to POST.
	endpointEvent = "event: endpoint\ndata: "
)

func isEventStream(h http.Header) bool {
	return strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), eventStream)
}

// An eventReader cuts an event stream into frames: the data of each message
// event, and everything else, byte for byte, as Aside. The SSE libraries drop
// comments and empty events, which a recorder has to pass on.
type eventReader struct {
	emit wire.Sink
	// lastID and retry say how to resume the stream.
	lastID string
	retry  time.Duration
	// nextID becomes lastID once its event is complete.
	nextID string

	// The event so far: all its lines, those that are not data, and its data.
	lines, aside, data [][]byte
	name               string
	size               int
	// pieces are the line so far, and loneCR is how the last one ended.
	pieces [][]byte
	loneCR bool
}

// read reads a stream to its end, which is no error.
func (e *eventReader) read(r io.Reader) error {
	e.reset()
	e.pieces, e.nextID = nil, e.lastID
	limited := &io.LimitedReader{R: r, N: wire.MaxMessage}
	err := stream.ReadChunks(limited, func(chunk []byte) {
		for line := range bytes.Lines(chunk) {
			for len(line) > 0 {
				size := len(line)
				if cr := bytes.IndexByte(line, '\r'); cr >= 0 && string(line[cr:]) != "\r\n" {
					size = cr + 1
				}
				e.addPiece(line[:size])
				line = line[size:]
			}
		}
		if e.data == nil && e.name == "" && e.lines != nil { // a comment goes on at once
			e.emitAside(e.lines)
			e.lines, e.aside, e.size = nil, nil, 0
		}
		limited.N = int64(wire.MaxMessage - e.size)
	})
	if limited.N <= 0 {
		return stream.ErrTooLarge
	}
	if e.heldCR() {
		e.endLine()
	}
	e.emitAside(append(e.lines, e.pieces...)) // an unfinished event is no message
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// addPiece takes text that has a line end only at its end. Whether a CR is all
// of one, only the next byte tells; but an event must not wait for that, so a
// blank line is taken to end as the line before it did.
func (e *eventReader) addPiece(piece []byte) {
	if e.heldCR() && piece[0] != '\n' {
		e.endLine()
	}
	e.pieces, e.size = append(e.pieces, piece), e.size+len(piece)
	if piece[len(piece)-1] == '\n' || e.loneCR && len(e.pieces) == 1 && string(piece) == "\r" {
		e.endLine()
	}
}

func (e *eventReader) heldCR() bool {
	return len(e.pieces) > 0 && bytes.HasSuffix(e.pieces[len(e.pieces)-1], []byte("\r"))
}

func (e *eventReader) endLine() {
	line := e.pieces[0]
	if len(e.pieces) > 1 {
		line = bytes.Join(e.pieces, nil)
	}
	clear(e.pieces)
	e.lines, e.pieces, e.loneCR = append(e.lines, line), e.pieces[:0], line[len(line)-1] == '\r'
	text := bytes.TrimRight(line, "\r\n")
	if len(text) == 0 {
		e.endEvent()
		return
	}
	field, value, _ := bytes.Cut(bytes.TrimPrefix(text, []byte(wire.BOM)), []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(field) {
	case "data":
		e.data = append(e.data, value)
		return
	case "event":
		e.name = string(value)
	case "id":
		if httpguts.ValidHeaderFieldValue(string(value)) {
			e.nextID = string(value)
		}
	case "retry":
		if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
			e.retry = time.Duration(ms) * time.Millisecond
		}
	}
	e.aside = append(e.aside, line)
}

func (e *eventReader) endEvent() {
	e.lastID = e.nextID
	var data []byte
	if len(e.data) == 1 {
		data = e.data[0]
	} else {
		data = bytes.Join(e.data, []byte("\n"))
	}
	switch {
	case e.name == "endpoint":
		e.emit(wire.Frame{Kind: wire.Aside, Data: []byte(endpointEvent + string(data) + "\n\n")})
	case len(data) == 0 || e.name != "" && e.name != "message":
		e.emitAside(e.lines)
	default:
		e.emitAside(e.aside)
		e.emit(wire.Frame{Data: data})
	}
	e.reset()
}

func (e *eventReader) reset() { e.lines, e.aside, e.data, e.name, e.size = nil, nil, nil, "", 0 }

func (e *eventReader) emitAside(lines [][]byte) {
	if len(lines) > 0 {
		e.emit(wire.Frame{Kind: wire.Aside, Data: bytes.Join(lines, nil)})
	}
}

// endpointOf returns the URL that a frame announces, if it does.
func endpointOf(f wire.Frame) (string, bool) {
	rest, ok := bytes.CutPrefix(f.Data, []byte(endpointEvent))
	if !ok || f.Kind != wire.Aside {
		return "", false
	}
	return string(bytes.TrimSpace(rest)), true
}
