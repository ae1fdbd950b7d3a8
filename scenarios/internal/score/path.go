package score

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Query is a JSONPath in a file. The leading "$." may be left out.
type Query struct {
	Pos   diag.Pos
	text  string
	query *jsonpath.Path
}

func parsePath(pos diag.Pos, text string) (Query, error) {
	full := text
	if !strings.HasPrefix(text, "$") {
		full = "$." + text
	}
	query, err := jsonpath.Parse(full)
	if err != nil {
		return Query{}, pos.Errorf("%v", err).Hintf("a JSONPath looks like $.structuredContent.items[0].id")
	}
	return Query{pos, text, query}, nil
}

// UnmarshalNode implements doc.Unmarshaler.
func (p *Query) UnmarshalNode(n *doc.Node) error {
	var text string
	err := doc.Decode(n, &text)
	if err == nil {
		*p, err = parsePath(n.Pos, text)
	}
	return err
}

func (p Query) String() string { return p.text }

// Select returns the JSON of what the path selects in a Document: one value,
// or the list of them where the path could select several.
func (p Query) Select(document any) (value string, ok bool) {
	nodes := p.query.Select(document)
	var selected any = nodes
	switch {
	case len(nodes) == 0:
		return "", false
	case p.query.Query().Singular() != nil:
		selected = nodes[0]
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(selected)
	return strings.TrimSpace(out.String()), err == nil
}

// choose is Select for a document that may be redacted. It returns no value if
// what the path selects turns on a hidden key, on what a filter makes of hidden
// values, or on hidden text being JSON.
func (p Query) choose(document any) (string, truth) {
	value, ok := p.Select(document)
	singular := p.query.Query().Singular() != nil
	if ok && singular {
		return value, yes
	}
	inKey, inString := hiddenIn(document)
	top, _ := document.(map[string]any)
	said, _ := top["text"].(string)
	mayBeJSON := top["json"] == nil && redact.HasPlaceholder(said) && strings.HasPrefix(p.query.String(), `$["json"]`)
	if inKey || mayBeJSON || inString && strings.Contains(p.text, "?") || redact.HasPlaceholder(p.text) {
		return "", unknown
	}
	return value, truthOf(ok)
}

// Document returns a call's result or error for a Query to select from, with two
// more members: text, and json if that text is JSON.
func Document(c *trace.Call) any {
	document, ok := decode(cmp.Or(c.Result, c.Error)).(map[string]any)
	if !ok {
		return nil
	}
	said := text(c)
	document["text"] = said
	if json.Valid([]byte(said)) {
		document["json"] = decode(said)
	}
	return document
}

// decode keeps every digit of a number. It returns nil for invalid JSON.
func decode(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}
