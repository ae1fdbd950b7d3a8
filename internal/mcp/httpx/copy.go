package httpx

import (
	"io"
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// copyHeader copies the headers that are about the message, not about one hop
// of its way. Bodies travel uncompressed, so that they can be recorded.
func copyHeader(to, from http.Header) {
	for name, values := range from {
		switch name := http.CanonicalHeaderKey(name); name {
		case "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
			"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Content-Length", "Accept-Encoding":
		default:
			to[name] = values
		}
	}
}

// readBody reads a body of the stated length, or of any if that is negative.
// With an error it returns what came before.
func readBody(r io.Reader, length int64) ([]byte, error) {
	if length > wire.MaxMessage {
		return nil, stream.ErrTooLarge
	}
	if length >= 0 {
		body := make([]byte, length)
		n, err := io.ReadFull(r, body)
		return body[:n], err
	}
	body, err := io.ReadAll(io.LimitReader(r, wire.MaxMessage+1))
	if len(body) > wire.MaxMessage {
		return nil, stream.ErrTooLarge
	}
	return body, err
}
