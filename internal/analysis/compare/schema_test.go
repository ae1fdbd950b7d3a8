package compare_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// breaks reports whether a change of the schema of v, with its definitions, is breaking.
func breaks(field, before, after string) bool {
	tool := func(schema string) trace.Tool {
		return trace.Tool{Definition: []byte(`{"` + field + `":` + schema + `}`)}
	}
	return slices.ContainsFunc(compare.Tool(tool(before), tool(after)), func(c compare.Change) bool { return c.Tier == compare.Breaking })
}

func whole(v, definitions string) string {
	return `{"type":"object","properties":{"v":` + v + `},"$defs":{` + definitions + `}}`
}

func TestReferencesAndUnionsAreComparedByWhatTheyAdmit(t *testing.T) {
	const tree = `"N":{"type":"object","properties":{"n":{"type":"integer"},"kids":{"type":"array","items":{"$ref":"#/$defs/N"}}}}`
	const cat, dog = `{"type":"object","properties":{"k":{"const":"cat"}},"required":["k"]}`, `{"type":"object","properties":{"k":{"const":"dog"}},"required":["k"]}`
	ref, renamed := `{"$ref":"#/$defs/N"}`, strings.NewReplacer("/N", "/M", `"N"`, `"M"`).Replace
	// The second of each pair admits the same values, or more.
	for _, c := range []struct {
		a, b  string
		wider bool
	}{
		{whole(ref, tree), renamed(whole(ref, tree)), false},
		{whole(ref, tree), whole(`{"allOf":[`+ref+`],"description":"A tree."}`, tree), false},
		{whole(ref, `"N":{"enum":[1,2]}`), whole(`{"type":"integer","enum":[2,1]}`, `"unused":false`), false},
		{whole(`{"type":["string","null"],"maxLength":5}`, ""), whole(`{"anyOf":[{"type":"null"},{"type":"string","maxLength":5}]}`, ""), false},
		{whole(`{"enum":["a","b"]}`, ""), whole(`{"oneOf":[{"const":"a"},{"const":"b"}]}`, ""), false},
		{whole(`{"not":`+ref+`}`, tree), renamed(whole(`{"not":`+ref+`}`, tree)), false},
		{whole(ref, tree), renamed(whole(ref, strings.Replace(tree, "integer", "number", 1))), true},
		{whole(`{"anyOf":[{"enum":["a"]},{"type":"null"}]}`, ""), whole(`{"anyOf":[{"type":"null"},{"enum":["a","b"]}]}`, ""), true},
		{whole(ref, tree), whole(`{"anyOf":[`+ref+`,{"type":"null"}]}`, tree), true},
		{whole(`{"oneOf":[`+cat+`]}`, ""), whole(`{"oneOf":[`+dog+`,`+cat+`]}`, ""), true},
		{whole(`{"type":"string"}`, ""), whole(`{"type":"string","nullable":true}`, ""), true},
		{whole(`{"allOf":[{"minimum":1},{"maximum":5}]}`, ""), whole(`{"maximum":5}`, ""), true},
		{whole(`{"oneOf":[{"type":"integer"},{"type":"number"}]}`, ""), whole(`{"type":"number"}`, ""), true},
	} {
		assert.False(t, breaks("inputSchema", c.a, c.b), "%s to %s", c.a, c.b)
		assert.False(t, breaks("outputSchema", c.b, c.a), "%s to %s", c.b, c.a)
		assert.Equal(t, c.wider, breaks("inputSchema", c.b, c.a), "%s to %s", c.b, c.a)
		assert.Equal(t, c.wider, breaks("outputSchema", c.a, c.b), "%s to %s", c.a, c.b)
	}
	assert.True(t, breaks("inputSchema", whole(`{"not":`+ref+`}`, `"N":{"const":1}`), whole(`{"not":`+ref+`}`, `"N":{"const":2}`)))
	assert.True(t, breaks("inputSchema", whole(`{"$ref":"#n"}`, `"N":{"$anchor":"n"}`), whole(`{"$ref":"#n"}`, `"N":{"$anchor":"n","const":2}`)))
	assert.False(t, breaks("inputSchema", whole(ref, `"N":`+ref), whole(ref, `"N":`+ref+`,"x":true`)), "a loop ends")
	closed := `{"type":"object","additionalProperties":false,"properties":{"a":true%s}}`
	assert.True(t, breaks("outputSchema", fmt.Sprintf(closed, ""), fmt.Sprintf(closed, `,"b":true`)))
	assert.False(t, breaks("inputSchema", fmt.Sprintf(closed, ""), fmt.Sprintf(closed, `,"b":true`)))
}

// A maker builds a schema from a list of numbers, so that a small change to the list is a small change to the schema.
type maker struct {
	numbers []int
	next    int
}

func (m *maker) pick(choices ...string) string {
	m.next++
	return choices[m.numbers[m.next%len(m.numbers)]%len(choices)]
}

// schema refers to the definition only below an array or an object, unless it may.
func (m *maker) schema(depth int, mayRefer bool) string {
	kind := "leaf"
	if depth > 0 {
		kind = m.pick("leaf", "ref", "array", "object", "anyOf", "anyOf", "oneOf", "allOf")
	}
	switch {
	case kind == "ref" && mayRefer:
		return `{"$ref":"#/$defs/N"}`
	case kind == "array":
		return `{"type":"array","items":` + m.schema(depth-1, true) + m.pick("", `,"minItems":1`) + `}`
	case kind == "object":
		// Each declares all that a value may hold.
		return `{"type":"object","properties":{"a":` + m.schema(depth-1, true) + `,"b":` + m.schema(0, true) + `}` +
			m.pick("", `,"required":["a"]`, `,"required":["a","b"]`, `,"additionalProperties":false`) + `}`
	case strings.HasSuffix(kind, "Of"):
		return `{"` + kind + `":[` + m.schema(depth-1, mayRefer) + `,` + m.schema(depth-1, mayRefer) + `]}`
	}
	return m.pick(`{"type":"string"}`, `{"type":"integer"}`, `{"type":"number"}`, `{"type":"null"}`, `{"type":["string","null"]}`, `{"enum":["a"]}`,
		`{"enum":["a","bb",1]}`, `{"const":"bb"}`, `{"type":"number","minimum":1}`, `{"type":"integer","maximum":1}`, `{"maxLength":1}`, `true`, `false`,
		`{"not":{"type":"null"}}`)
}

func schemaFrom(numbers []int) string {
	return whole((&maker{numbers: numbers[:16]}).schema(3, true), `"N":`+(&maker{numbers: numbers[16:]}).schema(2, false))
}

func TestWhatIsCalledNoBreakIsNoneToAValidator(t *testing.T) {
	leaves := []string{`null`, `"a"`, `"bb"`, `"c"`, `0`, `1`, `2`, `1.5`, `true`, `[]`, `{}`}
	texts := slices.Clone(leaves)
	for _, leaf := range leaves {
		for _, form := range []string{`[%s]`, `[[%s]]`, `{"a":%s}`, `{"b":%s}`, `{"a":%s,"b":%[1]s}`, `{"a":%s,"b":"a"}`, `{"a":[%s]}`, `{"a":{"a":%s}}`, `[{"a":%s}]`} {
			texts = append(texts, fmt.Sprintf(form, leaf))
		}
	}
	admitted := func(t *rapid.T, schema string) (all []string) {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
		require.NoError(t, err)
		compiler := jsonschema.NewCompiler()
		require.NoError(t, compiler.AddResource("mem:///s", document))
		validator := compiler.MustCompile("mem:///s")
		for _, text := range texts {
			var value any
			require.NoError(t, json.Unmarshal([]byte(text), &value))
			if validator.Validate(map[string]any{"v": value}) == nil {
				all = append(all, text)
			}
		}
		return all
	}
	harmless := 0
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.IntRange(0, 55), 24, 24).Draw(t, "numbers")
		a := schemaFrom(numbers)
		moved := strings.NewReplacer("/N", "/M", `"N"`, `"M"`).Replace(a)
		require.False(t, breaks("inputSchema", a, moved) || breaks("outputSchema", a, moved), "renamed: %s", a)
		for range 8 {
			other := slices.Clone(numbers)
			other[rapid.SampledFrom([]int{1, 2, 3, 4, 5, 6, 17, 18, 19}).Draw(t, "place")] = rapid.IntRange(0, 55).Draw(t, "number")
			b := schemaFrom(other)
			if a != b && (!breaks("inputSchema", a, b) || !breaks("outputSchema", b, a)) {
				harmless++
				require.Subset(t, admitted(t, b), admitted(t, a), "%s\nto %s", a, b)
			}
		}
	})
	assert.Greater(t, harmless, 20, "too few changes were called harmless to show anything")
}
