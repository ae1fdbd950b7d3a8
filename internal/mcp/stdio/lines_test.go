package stdio

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func FuzzLineFraming(f *testing.F) {
	for _, seed := range []string{"", "\n\n", mcptest.Initialize + "\r\n" + mcptest.InitializeResult, wire.BOM + "漢\n\xff", `[{"method":`} {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(6))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		var out bytes.Buffer
		var pending pendingReplies
		w, lines := lineWriter{w: &out}, 0
		join := wire.Join(func(f wire.Frame) {
			if f.Kind == wire.Data && !f.Partial {
				lines++
			}
		})
		readLines(mcptest.InPieces(data, size), func(f wire.Frame) {
			pending.sent(f)
			pending.received(f)
			join(f)
			require.NoError(t, w.write(f))
		})
		require.Equal(t, string(data), out.String())
		require.Equal(t, bytes.Count(data, []byte("\n")), lines)
	})
}
