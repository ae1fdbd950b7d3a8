package fault

import (
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// ignoreShutdown is a server that outlasts the end of its input, and any signal but SIGKILL.
var ignoreShutdown = kind{name: "ignore_shutdown", on: onClose, transports: stdioOnly, inject: func(h *hit) {
	h.link.lock.Lock()
	defer h.link.lock.Unlock()
	h.link.ending = func(end wire.Frame) wire.Frame {
		exit := *end.Ending()
		exit.Forced = true
		return wire.Frame{Kind: wire.End, Exit: &exit, Fault: h.Do}
	}
}}
