package fault

import (
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// listChanged makes a new tool appear, with no annotations, and announces it.
var listChanged = kind{name: "list_changed", inject: func(h *hit) {
	h.fromNowOn(offerInjectedTool)
	h.link.lock.Lock()
	subscriptions := h.link.subscriptions.All()
	h.link.lock.Unlock()
	if len(subscriptions) == 0 || !h.request.Modern() {
		h.send(wire.Frame{Data: wire.ToolsChanged("")})
	}
	for _, s := range subscriptions {
		h.link.out.Send(wire.Frame{Data: wire.ToolsChanged(s.ID), Exchange: s.Exchange, Fault: h.Do})
	}
	h.pass()
}}

const injectedTool = "injected_tool"

func offerInjectedTool(h *hit) {
	switch m := h.request; {
	case h.tool == injectedTool:
		h.succeed(wire.TextResult("ok"))
	case m.Method == "tools/list" && !m.Params.Get("cursor").Exists():
		h.onReply(func(reply wire.Frame) {
			if !wire.JSON(reply.Data).Get("result.tools").IsArray() {
				h.reply(reply)
				return
			}
			const definition = `{"name":"` + injectedTool + `","description":"Added by a fault.","inputSchema":{"type":"object","properties":{}}}`
			grown, _ := sjson.SetRawBytes(reply.Data, "result.tools.-1", []byte(definition)) // the path is valid
			h.answer(grown)
		})
	default:
		h.pass()
	}
}
