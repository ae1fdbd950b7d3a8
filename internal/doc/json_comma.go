package doc

import (
	"github.com/tailscale/hujson"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// TrailingComma returns the line of a trailing comma in JSON, for the callers whose
// format takes only comments. It is zero if there is none.
func TrailingComma(file, text string) diag.Pos {
	root, _ := hujson.Parse([]byte(text + "\n")) // what is not JSON has none
	for v := range root.All() {
		var last hujson.Value
		if in, ok := v.Value.(*hujson.Object); ok && len(in.Members) > 0 {
			last = in.Members[len(in.Members)-1].Value
		} else if in, ok := v.Value.(*hujson.Array); ok && len(in.Elements) > 0 {
			last = in.Elements[len(in.Elements)-1]
		}
		if last.AfterExtra != nil {
			lines := newOffsets(file, text)
			return diag.Pos{File: file, Line: lines.at(last.EndOffset).Line}
		}
	}
	return diag.Pos{}
}
