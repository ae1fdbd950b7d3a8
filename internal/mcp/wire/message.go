package wire

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Type is the role of a JSON-RPC message.
type Type uint8

// The types of message.
const (
	// Invalid is anything that is not a JSON-RPC message, such as a banner.
	Invalid Type = iota
	Request
	Notification
	Response
)

// A Message is a view of one JSON-RPC message. It shares the frame's bytes and
// decodes nothing, so numbers keep their digits and keys their order.
type Message struct {
	Type Type
	// Raw is the message without a byte order mark or surrounding space.
	Raw string
	// ID is the id's JSON token, so absent, null, 0, "" and "0" all differ.
	ID     string
	Method string
	Params gjson.Result
	Result gjson.Result
	Error  gjson.Result
	// IsError is the result's isError, which would take a second pass to find.
	IsError bool
	// Ambiguous marks a message, or its params, with a key given twice or in
	// two letter cases. Parsers disagree on what such a message says.
	Ambiguous bool

	idAt int
}

// BOM is the UTF-8 byte order mark, which Parse skips and real peers reject.
const BOM = "\ufeff"

// Parse reads the messages in a frame's data: one, or several from a batch.
// Data that holds no message gives one of type Invalid.
func Parse(data []byte) (msgs []Message, batch bool) {
	raw := View(bytes.TrimSpace(bytes.TrimPrefix(data, []byte(BOM))))
	if !strings.HasPrefix(raw, "[") {
		return []Message{parseOne(raw)}, false
	}
	valid := scan(raw, func(_, item string, _ int) { msgs = append(msgs, parseOne(item)) })
	if !valid || len(msgs) == 0 {
		return []Message{{Raw: raw}}, false
	}
	return msgs, true
}

// Valid reports whether data is one JSON value, nested at most 10,000 deep.
func Valid(data []byte) bool { return scan(View(data)) }

// JSON returns a view of data, which must not change afterwards.
func JSON(data []byte) gjson.Result { return gjson.Parse(View(data)) }

// View returns data as a string, without a copy. The data must not change afterwards.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func parseOne(raw string) Message {
	m := Message{Raw: raw}
	// sawIsError is about the member whose children are being visited.
	sawIsError := false
	findIsError := func(key, value string, _ int) {
		sawIsError = sawIsError || value == "true" && gjson.Parse(key).Str == "isError"
	}
	valid, ambiguous := members(raw, findIsError, func(key, value string, at int) {
		isError := sawIsError
		sawIsError = false
		switch key {
		case "id":
			m.ID, m.idAt = value, at
		case "method":
			m.Method = gjson.Parse(value).Str
		case "params":
			m.Params = gjson.Parse(value)
		case "result":
			m.Result, m.IsError = gjson.Parse(value), isError
		case "error":
			m.Error = gjson.Parse(value)
		}
	})
	if !valid {
		return Message{Raw: raw}
	}
	ignore := func(string, string, int) {}
	_, inParams := members(m.Params.Raw, ignore, ignore)
	m.Ambiguous = ambiguous || inParams
	if m.Error.Type == gjson.Null && m.Result.Exists() {
		m.Error = gjson.Result{}
	}
	switch {
	case m.Method != "" && m.ID != "":
		m.Type = Request
	case m.Method != "":
		m.Type = Notification
	case m.ID != "" && m.Result.Exists(), m.Error.IsObject() && (m.ID != "" || m.Error.Get("code").Exists()):
		m.Type = Response
	}
	return m
}

// members visits an object's members, with their keys unquoted, and shows inner
// the children of each first. It reports whether the text is a valid object, and
// whether two keys are alike.
func members(object string, inner, visit visitor) (valid, ambiguous bool) {
	if !strings.HasPrefix(object, "{") {
		return false, false
	}
	seen := map[string]bool{}
	valid = scan(object, func(quoted, value string, at int) {
		key := gjson.Parse(quoted).Str
		// Upper then lower case also folds the letters, such as the long s,
		// that encoding/json takes for their ASCII twins.
		folded := key
		if strings.ContainsFunc(folded, func(r rune) bool { return r < '_' || r > 'z' }) {
			folded = strings.ToLower(strings.ToUpper(folded))
		}
		ambiguous = ambiguous || seen[folded]
		seen[folded] = true
		visit(key, value, at)
	}, inner)
	return valid, ambiguous
}

// WithID returns the message's bytes with the token id in place of its own id.
func (m Message) WithID(id string) []byte {
	if m.ID == "" {
		return []byte(m.Raw)
	}
	before, after := m.AroundID()
	return concat(before, id, after)
}

// AroundID returns the bytes on each side of the id of a message that has one.
func (m Message) AroundID() (before, after string) {
	return m.Raw[:m.idAt], m.Raw[m.idAt+len(m.ID):]
}

// Target returns the tool, prompt or resource that a request names.
func (m Message) Target() string {
	if name := m.Params.Get("name"); name.Exists() {
		return name.Str
	}
	return m.Params.Get("uri").Str
}

// RetypedID returns the id token 7 for "7", and "7" for 7. Some peers mix them up.
func RetypedID(id string) string {
	if strings.HasPrefix(id, `"`) {
		return strings.Trim(id, `"`)
	}
	return `"` + id + `"`
}
