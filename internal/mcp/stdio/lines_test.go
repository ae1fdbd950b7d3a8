package stdio

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func inPieces(data []byte, size uint8) io.Reader {
	var reads []io.Reader
	for piece := range slices.Chunk(data, int(size)+1) {
		reads = append(reads, bytes.NewReader(piece))
	}
	return io.MultiReader(reads...)
}

func FuzzLineFraming(f *testing.F) {
	for _, seed := range []string{"", "\n\n", hello + "\r\n" + welcome, wire.BOM + "漢\n\xff", `[{"method":`} {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(6))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		var out bytes.Buffer
		var owed debt
		w, lines := lineWriter{w: &out}, 0
		join := wire.Join(func(f wire.Frame) {
			if f.Kind == wire.Data && !f.Partial {
				lines++
			}
		})
		readLines(inPieces(data, size), func(f wire.Frame) {
			owed.sent(f)
			owed.received(f)
			join(f)
			require.NoError(t, w.write(f))
		})
		require.Equal(t, string(data), out.String())
		require.Equal(t, bytes.Count(data, []byte("\n")), lines)
	})
}

// relayEvents reads a stream, and returns its messages and the stream written anew.
