package inputs

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func FuzzAnySchemaGivesArgumentsThatAreJSON(f *testing.F) {
	f.Add(`{"type":"object","required":["a"],"properties":{"a":{"$ref":"#/$defs/node"}}` + definitions + `}`)
	f.Add(`{"required":["a","b"],"properties":{"a":{"type":"string","pattern":"^[A-Z]{2,4}-\\d+$","minLength":9},"b":{"type":"number","exclusiveMinimum":1e9,"multipleOf":0.5}}}`)
	f.Add(`{"required":["a"],"properties":{"a":{"type":"array","minItems":3,"uniqueItems":true,"prefixItems":[{"enum":[1,null]}],"items":{"oneOf":[{"format":"uuid"},{"const":2}]}}}}`)
	f.Add(`{"required":["a"],"properties":{"a":{"type":"string","pattern":"^(?!\\.)[a-z]+$"}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if !json.Valid([]byte(schema)) {
			t.Skip("a server's message is JSON")
		}
		s, err := Compile(trace.Tool{Definition: []byte(`{"inputSchema":` + schema + `}`)})
		if err != nil {
			t.Skip("the schema is refused")
		}
		if plain, valid := s.Plain(); valid {
			require.Empty(t, s.Problem(plain))
		}
		for _, args := range s.Cases(1, 8) {
			require.True(t, json.Valid([]byte(JSON(args))), args)
		}
	})
}
