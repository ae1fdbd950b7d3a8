package mcptest

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// The lines of a legacy handshake.
const (
	Initialize       = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
	InitializeResult = `{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-11-25"}}`
	Initialized      = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
)

// Request returns the line of a request, or of a notification if id is empty.
func Request(id, method, params string) string { return string(wire.NewRequest(id, method, params)) }

// Result returns the line of a result.
func Result(id, value string) string { return string(wire.NewResult(id, value)) }

// DialReal is Dial on the real clock, for the length of a test.
func DialReal(t testing.TB, dial wire.Dialer) *Peer { return Dial(t.Context(), t, clock.Real(), dial) }

// Take waits for a value on a channel.
func Take[T any](t testing.TB, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(Patience):
		require.FailNow(t, "nothing came")
	}
	return value
}

// InPieces returns a reader that gives data size+1 bytes at a time.
func InPieces(data []byte, size uint8) io.Reader {
	var reads []io.Reader
	for piece := range slices.Chunk(data, int(size)+1) {
		reads = append(reads, bytes.NewReader(piece))
	}
	return io.MultiReader(reads...)
}
