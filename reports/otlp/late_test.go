package otlp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestALivePayloadLacksASecretWhoseKeyShowsLater(t *testing.T) {
	c := newCollector(t, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true")
	followLateSecret(t, c, `{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"q":"holiday `+sessionSecret+`"}}}`)
}

func TestALiveURILacksASecretWhoseKeyShowsLater(t *testing.T) {
	followLateSecret(t, newCollector(t), `{"id":1,"method":"resources/read","params":{"uri":"notes://holiday/`+sessionSecret+`"}}`)
}

func followLateSecret(t *testing.T, c *collector, first string) {
	exporter, err := Start(true)
	require.NoError(t, err)
	redactor, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	write, end := exporter.Follow(trace.Session{Origin: trace.Recorded}, redactor)
	write(trace.Event{Conn: 1, Open: &trace.Conn{Server: "docs"}})
	for i, message := range []string{
		first,
		`{"id":1,"result":{"content":[]}}`,
		`{"id":2,"method":"tools/call","params":{"name":"b","arguments":{"password":"` + sessionSecret + `"}}}`,
	} {
		write(trace.Event{Conn: 1, From: trace.Peer(i % 2), Side: trace.BothSides, Frame: wire.Frame{Data: []byte(message)}})
	}
	end()
	require.NoError(t, exporter.Close())
	assert.Contains(t, c.raw, "holiday")
	assert.NotContains(t, c.raw, sessionSecret)
}
