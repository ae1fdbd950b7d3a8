package escape

import (
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON returns the same JSON, with nothing in it that a terminal or a CI log would act on.
func JSON(data []byte) string { return QuotedCommands(string(jsonControls(data))) }

// QuotedCommands escapes the CI commands in a document where they can stand
// only within double-quoted strings, as in JSON.
func QuotedCommands(text string) string { return hashCommands(text, `\u0023`) }

// jsonControls escapes the invisible characters that JSON allows in a string,
// and replaces bytes that are not UTF-8.
func jsonControls(data []byte) []byte {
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
