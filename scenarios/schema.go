package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/scenarios/internal/schema"
)

// SchemaKinds lists the kinds of YAML file that Schema describes: "config",
// "fake" and "scenario".
func SchemaKinds() []string { return slices.Sorted(maps.Keys(schema.Files)) }

// Schema returns the JSON Schema of one of SchemaKinds, for an editor to check
// such a file by. It is what mcpbench schema prints.
func Schema(kind string) ([]byte, error) {
	if schema.Files[kind] == nil {
		return nil, fmt.Errorf("no kind of file is named %q: use one of %s", kind, strings.Join(SchemaKinds(), ", "))
	}
	return schema.JSON(kind)
}
