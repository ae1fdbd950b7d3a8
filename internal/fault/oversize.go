package fault

import (
	"cmp"
	"strconv"

	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// oversize adds a long text to the result. By default that is more tokens than
// any known host passes to its model.
var oversize = kind{name: "oversize", on: onToolCall, keys: []string{"size"}, inject: func(h *hit) {
	h.onReply(func(reply wire.Frame) {
		block := wire.TextBlock(string(filler(cmp.Or(h.Size, 128<<10))))
		if !wire.JSON(reply.Data).Get("result.content").IsArray() {
			h.succeed(wire.Object("content", "["+block+"]"))
			return
		}
		grown, _ := sjson.SetRawBytes(reply.Data, "result.content.-1", []byte(block)) // the path is valid
		h.answer(grown)
	})
}}

// filler returns varied text on one line, which costs tokens as real text does.
func filler(size int) []byte {
	text := make([]byte, 0, size+32)
	for row := int64(1); len(text) < size; row++ {
		text = append(strconv.AppendInt(append(text, "row "...), row, 10), " of injected text; "...)
	}
	return text[:size]
}
