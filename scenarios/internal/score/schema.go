package score

import (
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// A Schema is a JSON Schema in a file.
type Schema struct {
	pos      diag.Pos
	text     string
	compiled *jsonschema.Schema
}

// UnmarshalNode implements doc.Unmarshaler.
func (s *Schema) UnmarshalNode(n *doc.Node) error {
	s.pos, s.text = n.Pos, string(n.JSON())
	return s.compile()
}

func (s *Schema) compile() (err error) {
	s.compiled, err = audit.CompileSchema("mcpbench:schema", s.text, false)
	if err != nil {
		return s.pos.Errorf("invalid JSON Schema: %v", err)
	}
	return nil
}

// fits also says how a text does not.
func (s *Schema) fits(text string) (truth, string) {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	switch {
	case err != nil:
		return unknownIf(redact.HasPlaceholder(text)), "the result has no structured content, and its text is not JSON"
	case redact.HasPlaceholder(s.text), audit.TurnsOnHidden(s.compiled, gjson.Parse(text)):
		return unknown, ""
	}
	if err := s.compiled.Validate(value); err != nil {
		_, causes, _ := strings.Cut(err.Error(), "\n- ") // the first line only names the schema
		return no, causes
	}
	return yes, ""
}
