package score

import (
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// A Schema is a JSON Schema in a file.
type Schema struct {
	pos      diag.Pos
	compiled *jsonschema.Schema
}

// UnmarshalNode implements doc.Unmarshaler.
func (s *Schema) UnmarshalNode(n *doc.Node) (err error) {
	s.compiled, err = audit.CompileSchema("mcpbench:schema", string(n.JSON()), false)
	s.pos = n.Pos
	if err != nil {
		return n.Pos.Errorf("invalid JSON Schema: %v", err)
	}
	return nil
}

func (s *Schema) validate(text string) error {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return errors.New("the result has no structured content, and its text is not JSON")
	}
	if err := s.compiled.Validate(value); err != nil {
		_, causes, _ := strings.Cut(err.Error(), "\n- ") // the first line only names the schema
		return errors.New(causes)
	}
	return nil
}
