package wire

import "github.com/tidwall/gjson"

// TextBlock builds a content block that holds text.
func TextBlock(text string) string { return `{"type":"text","text":` + Quote(text) + "}" }

// Text returns a string's text, and the JSON of any other value with every digit kept.
func Text(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}
