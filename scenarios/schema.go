package scenarios

import (
	"maps"
	"slices"

	"github.com/mcpbench/mcpbench/scenarios/internal/schema"
)

// SchemaKinds lists the kinds of YAML file that Schema describes.
func SchemaKinds() []string { return slices.Sorted(maps.Keys(schema.Files)) }

// Schema returns the JSON Schema of a kind of file, for editors.
func Schema(kind string) ([]byte, error) { return schema.JSON(kind) }
