package fault

import (
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// endlessPages follows the last page of tools with a cursor that never advances.
var endlessPages = kind{name: "endless_pages", on: onList, inject: func(h *hit) {
	h.fromNowOn(neverLastPage)
	neverLastPage(h)
}}

func neverLastPage(h *hit) {
	const cursor = `"endless"`
	switch {
	case h.request.Method != "tools/list":
		h.pass()
	case h.request.Params.Get("cursor").Raw == cursor:
		h.succeed(wire.Object("tools", "[]", "nextCursor", cursor))
	default:
		h.onReply(func(reply wire.Frame) {
			if page := wire.JSON(reply.Data).Get("result"); !page.IsObject() || page.Get("nextCursor").Type == gjson.String {
				h.reply(reply)
				return
			}
			endless, _ := sjson.SetRawBytes(reply.Data, "result.nextCursor", []byte(cursor)) // the path is valid
			h.answer(endless)
		})
	}
}
