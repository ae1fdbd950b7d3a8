package target

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestOnlyTheComplaintAboutTheProbeIsLeftOut(t *testing.T) {
	margin := strings.Repeat(" ", 20)
	for _, entry := range []string{
		"[12:00:00] WARNING  " + complaint + "31\n" + margin + "validation errors\n" + margin + "  Input should be 'ping'\n",
		"WARNING:root:" + complaint + "2 validation errors\nPingRequest.method\n  Input should be 'ping'\n    For further information visit\n",
	} {
		const before, after = "starting\n", "           INFO     listing\n  File \"x.py\"\n"
		log := before + entry + after
		for cut := strings.Index(log, complaint) + len(complaint); cut < len(log); cut++ {
			l := &probeLog{}
			assert.Equal(t, log, string(l.filter([]byte(log))), "nothing was probed")
			l.sent(wire.Frame{Data: wire.NewRequest("1", "server/discover", "")})
			kept := string(l.filter([]byte(log[:cut]))) + string(l.filter([]byte(log[cut:])))
			assert.Equal(t, before+inItsPlace+after, kept)
			assert.Equal(t, log, string(l.filter([]byte(log))), "a second is not about the probe")
		}
	}
}
