package httpx

import (
	"bytes"
	"io"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An eventWriter is the reverse of an eventReader.
type eventWriter struct {
	// crlf follows the line ends of the last Aside.
	crlf, midEvent bool
}

// write leaves failures to w, which is a response: they end its request.
func (e *eventWriter) write(w io.Writer, f wire.Frame) {
	if f.Kind == wire.Aside {
		e.crlf = bytes.HasSuffix(f.Data, []byte("\r\n"))
		_, _ = w.Write(f.Data)
		return
	}
	start, eol := "data: ", "\n"
	if e.crlf {
		eol = "\r\n"
	}
	if e.midEvent {
		start = ""
	}
	end := eol + eol
	e.midEvent = f.Partial
	if f.Partial {
		end = ""
	}
	// A carriage return would end the line, and in JSON it is only space.
	data := f.Data
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r"), nil)
	}
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		_, _ = io.WriteString(w, start)
		_, _ = w.Write(line)
		start = eol + "data: "
	}
	_, _ = io.WriteString(w, end)
}
