package httpx

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func relayEvents(t *testing.T, r io.Reader) (messages []string, relayed string) {
	var out strings.Builder
	var w eventWriter
	events := eventReader{emit: func(f wire.Frame) {
		w.write(&out, f)
		if f.Kind == wire.Data {
			messages = append(messages, string(f.Data))
		}
	}}
	require.NoError(t, events.read(r))
	return messages, out.String()
}

func FuzzEventFraming(f *testing.F) {
	for _, seed := range []string{": hi\n\n", "id: 1\ndata:\n\ndata: a\ndata:b\nid: 2\n\n", "event: message\r\ndata: {}\r\n\r\ndata: cut", "id: 1\rdata: a\r\r\ndata: b\r\n\r"} {
		f.Add([]byte(seed), uint8(2))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		whole, _ := relayEvents(t, bytes.NewReader(data))
		split, relayed := relayEvents(t, mcptest.InPieces(data, size))
		again, _ := relayEvents(t, strings.NewReader(relayed))
		require.Equal(t, whole, split)
		require.Equal(t, whole, again)
	})
}

func TestEventStreamsAreRelayedByteForByte(t *testing.T) {
	large := strings.Repeat("x", 5<<20)
	for text, want := range map[string][]string{
		": hi\n\nid: 7\nretry: 50\ndata: \n\n":              nil,
		"event: message\nid: 1\ndata: {}\n\n: ping\n":       {"{}"},
		"event: message\r\ndata: {\r\ndata: }\r\n\r\n":      {"{\n}"},
		"event: other\ndata: {}\n\ndata: 漢\n\ndata: {\"cut": {"漢"},
		event(large): {large},
	} {
		messages, relayed := relayEvents(t, mcptest.InPieces([]byte(text), uint8(min(len(text)/50, 255))))
		assert.True(t, slices.Equal(want, messages), "%.80q", text)
		assert.True(t, text == relayed, "%.80q became %.80q", text, relayed) //nolint:testifylint // Equal would print megabytes
	}
}

func TestALoneCarriageReturnEndsALineOfAnEvent(t *testing.T) {
	const stream = "event: message\rdata: {\rdata: }\r\r: hi\rdata: 2\r\r"
	for size := range uint8(len(stream)) {
		var messages []string
		events := eventReader{emit: func(f wire.Frame) {
			if f.Kind == wire.Data {
				messages = append(messages, string(f.Data))
			}
		}}
		stillOpen := readerFunc(func([]byte) (int, error) {
			assert.Equal(t, []string{"{\n}", "2"}, messages, "before the stream ends")
			return 0, io.EOF
		})
		require.NoError(t, events.read(io.MultiReader(mcptest.InPieces([]byte(stream), size), stillOpen)))
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(b []byte) (int, error) { return f(b) }
