package reports

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/mcpbench/mcpbench/internal/escape"
)

// JSON writes v as indented JSON, which is safe to show on a terminal or in a
// CI log. A json.RawMessage keeps its numbers and its order of keys.
func JSON(w io.Writer, v any) error {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(w, escape.JSON(b.Bytes()))
	return err
}
