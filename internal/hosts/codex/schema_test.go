package codex

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
