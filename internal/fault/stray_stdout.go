package fault

import (
	"cmp"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// strayStdout prints lines that are no messages before the reply: by default
// a banner, and JSON that is not JSON-RPC.
var strayStdout = kind{name: "stray_stdout", transports: stdioOnly, keys: []string{"message"}, inject: func(h *hit) {
	for line := range strings.Lines(cmp.Or(h.Message, "ready v1\n"+`{"status":200}`)) {
		h.send(wire.Frame{Data: []byte(strings.TrimSuffix(line, "\n"))})
	}
	h.pass()
}}
