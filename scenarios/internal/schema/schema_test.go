package schema_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/scenarios/internal/schema"
)

func TestSchemasTakeTheSuiteAndRefuseATypo(t *testing.T) {
	for kind, c := range map[string]struct{ files, typo string }{
		"config":   {"m*.yaml", "servers: {docs: {comand: x}}"},
		"fake":     {"fakes/*.yaml", "tools: [{name: a, replies: [{after: 120}]}]"},
		"scenario": {"*.scenario.yaml", "steps: [{parallel: [{call: a, expect: {outcome: fine}}]}]"},
	} {
		text, err := schema.JSON(kind)
		require.NoError(t, err)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		require.NoError(t, err)
		compiler := jsonschema.NewCompiler()
		require.NoError(t, compiler.AddResource(kind, document))
		compiled, err := compiler.Compile(kind)
		require.NoError(t, err)
		validate := func(yaml string) error {
			n, err := doc.ParseYAML(kind, yaml)
			require.NoError(t, err)
			value, err := jsonschema.UnmarshalJSON(bytes.NewReader(n.JSON()))
			require.NoError(t, err)
			return compiled.Validate(value)
		}
		paths, err := filepath.Glob("../../suite/" + c.files)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			yaml, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, validate(string(yaml)), path)
		}
		assert.Error(t, validate(c.typo), c.typo)
	}
}
