package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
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
	_, err := io.WriteString(w, safeJSON(b.Bytes()))
	return err
}

// safeJSON returns the same JSON, with nothing in it that a terminal or a CI log would obey.
func safeJSON(data []byte) string { return defuseHashes(string(escapeJSON(data)), `\u0023`) }

// escapeJSON escapes the invisible characters that JSON allows in a string,
// and replaces bytes that are not UTF-8.
func escapeJSON(data []byte) []byte {
	var out []byte
	done := 0
	for i := 0; i < len(data); {
		if data[i] < 0x7F {
			i++
			continue
		}
		r, size := utf8.DecodeRune(data[i:])
		if invisible(r) || size == 1 {
			out = append(out, data[done:i]...)
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return data
	}
	return append(out, data[done:]...)
}
