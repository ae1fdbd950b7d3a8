package httpx

import (
	"bytes"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodListen      = "subscriptions/listen"
)

// addRequests enters the requests among the messages of one exchange.
func addRequests[T any](requests *wire.InFlight[T], exchange uint64, msgs []wire.Message, value T) {
	for i := range msgs {
		if msgs[i].Type == wire.Request {
			requests.Add(exchange, msgs[i].ID, value)
		}
	}
}

// oneLine drops the line ends from JSON, where they can only be spacing.
func oneLine(data []byte) []byte {
	for _, end := range []byte("\r\n") {
		if bytes.IndexByte(data, end) >= 0 {
			data = bytes.ReplaceAll(data, []byte{end}, nil)
		}
	}
	return data
}
