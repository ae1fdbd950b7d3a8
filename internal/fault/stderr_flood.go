package fault

import (
	"cmp"
	"slices"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// stderrFlood writes more than a pipe holds to stderr, with no line end,
// before the reply. It blocks a server whose client does not read that.
var stderrFlood = kind{name: "stderr_flood", transports: stdioOnly, keys: []string{"size"}, inject: func(h *hit) {
	for piece := range slices.Chunk(filler(cmp.Or(h.Size, 256<<10)), 32<<10) {
		h.send(wire.Frame{Kind: wire.Stderr, Data: piece})
	}
	h.pass()
}}
