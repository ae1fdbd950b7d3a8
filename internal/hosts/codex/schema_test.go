package codex

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

// The expected texts are what Codex 0.177.4 sent to its model.
func TestCodexKeepsOnlySomeKeywordsOfASchema(t *testing.T) {
	for given, sent := range map[string]string{
		`{"title":"T","default":"x","minLength":1,"enum":["a"],"description":"d","type":"string"}`: `{"type":"string","description":"d","enum":["a"]}`,
		`{"anyOf":[{"type":"string","minLength":2},{"type":"null"}],"description":"any"}`:          `{"description":"any","anyOf":[{"type":"string"},{"type":"null"}]}`,
		`{"type":"array","items":{"type":"integer"},"minItems":1,"maxItems":3}`:                    `{"type":"array","items":{"type":"integer"},"minItems":1}`,
		`{"properties":{"z":true,"y":{"minimum":1}},"required":[]}`:                                `{"type":"object","properties":{"y":{"type":"number"},"z":{"type":"string"}},"required":[]}`,

		`{"const":"k"}`:          `{"type":"string","enum":["k"]}`,
		`{"type":"array"}`:       `{"type":"array","items":{"type":"string"}}`,
		`{"type":"object"}`:      `{"type":"object","properties":{}}`,
		`{"description":"only"}`: `{}`,
	} {
		wrap := func(schema string) string { return `{"type":"object","properties":{"p":` + schema + "}}" }
		assert.Equal(t, wrap(sent), Format.Model.Schema(wrap(given)))
	}
}

func TestCodexTrimsALargeSchema(t *testing.T) {
	const nested = `"properties":{"x":{"type":"object","properties":{"y":{"type":"object","properties":{"z":{"type":"string"}}}}}}`
	for properties, sent := range map[int]int{18: 4558, 20: 2722, 45: 3757, 100: 8322} {
		members := make([]string, properties)
		for i := range members {
			members[i] = fmt.Sprintf(`"p%d":{"type":"object","description":%q,%s}`, i, strings.Repeat("word ", 20), nested)
		}
		assert.Len(t, Format.Model.Schema(`{"type":"object","properties":{`+strings.Join(members, ",")+"}}"), sent)
	}
}

func TestCodexKeepsTheDefinitionsThatCanBeReached(t *testing.T) {
	const definitions = `"$defs":{"A":{"items":{"$ref":"#/$defs/B"}},"B":{"type":["number"]},"C":{"$ref":"#/$defs/C"}}`
	assert.Equal(t, `{"type":"object","properties":{}}`, Format.Model.Schema(`{"type":"object",`+definitions+"}"))                                                        //nolint:testifylint // the order of keys counts too
	assert.Equal(t, `{"type":"object","properties":{},"oneOf":[{"$ref":"#/$defs/A"}],"$defs":{"A":{"type":"array","items":{"$ref":"#/$defs/B"}},"B":{"type":"number"}}}`, //nolint:testifylint // as above
		Format.Model.Schema(`{"type":"object","oneOf":[{"$ref":"#/$defs/A"}],`+definitions+"}"))
}

func TestCodexDropsAToolWhoseSchemaItCannotRead(t *testing.T) {
	for schema, drops := range map[string]bool{
		`{"type":"string","required":true}`: true, `{"type":"array","items":[{"type":"string"}]}`: true, `{"type":"string","enum":"a"}`: true,
		`{"type":"array","minItems":-1}`: true, `{"type":"any"}`: false, `{"type":"string","description":null}`: false, `{"type":["string","date"]}`: false,
	} {
		assert.Equal(t, drops, dropsSchema(gjson.Parse(`{"type":"object","properties":{"p":`+schema+"}}")), schema)
		assert.False(t, dropsSchema(gjson.Parse(`{"type":"object","$defs":{"Unused":`+schema+"}}")), schema)
	}
}
