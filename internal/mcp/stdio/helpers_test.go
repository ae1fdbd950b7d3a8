package stdio

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// patient bounds a wait that should end at once, on a machine that may be busy.
const patient = 20 * time.Second

const (
	hello      = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
	welcome    = `{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-11-25"}}`
	ready      = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	progress   = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}`
	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
)

func request(id, method, params string) string { return string(wire.NewRequest(id, method, params)) }
func result(id, value string) string           { return string(wire.NewResult(id, value)) }

func next[T any](t *testing.T, ch <-chan T) T {
	t.Helper()
	select {
	case value := <-ch:
		return value
	case <-time.After(patient):
		require.FailNow(t, "nothing came")
		panic("unreachable")
	}
}

func dialEnd(t *testing.T, dial wire.Dialer) *mcptest.Peer {
	return mcptest.Dial(t.Context(), t, clock.Real(), dial)
}
