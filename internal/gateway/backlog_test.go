package gateway

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestAClientThatDoesNotReadHoldsUpTheServersAndLosesNothing(t *testing.T) {
	const size = 1 << 20
	p := setup{files: map[string]string{"docs.yaml": "tools: [{name: big, annotations: {readOnlyHint: true}, replies: [{text: " + strings.Repeat("a", size) + "}]}]"}}.start(t, false)
	reading := make(chan struct{})
	var waiting, read atomic.Int64
	toServer, err := p.g.Dial(t.Context(), func(f wire.Frame) {
		waiting.Add(1)
		<-reading
		if len(f.Data) > size {
			read.Add(1)
		}
	})
	require.NoError(t, err)
	call := func(id int) {
		toServer(wire.Frame{Data: wire.NewRequest(strconv.Itoa(id), "tools/call", `{"name":"docs__big"}`)})
	}
	const fit, more = maxBacklog / size, 3
	for id := range fit {
		call(id)
	}
	require.Eventually(t, func() bool { return waiting.Load() == fit }, mcptest.Patience, time.Millisecond)
	for id := range more {
		call(fit + id)
	}
	assert.Never(t, func() bool { return waiting.Load() > fit }, 200*time.Millisecond, 10*time.Millisecond)
	close(reading)
	require.Eventually(t, func() bool { return read.Load() == fit+more }, mcptest.Patience, time.Millisecond)
}
