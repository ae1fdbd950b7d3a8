package doc

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJSONKeepsOrderDigitsAndPositions(t *testing.T) {
	root, nonStrict, err := ParseJSON("f.json", "{\n  \"b\": 12345678901234567890.10,\n  \"a\": [true, null, \"x\\u00e9 // y\"]\n}")
	require.NoError(t, err)
	assert.Zero(t, nonStrict)
	assert.Equal(t, `{"b":12345678901234567890.10,"a":[true,null,"xé // y"]}`, string(root.JSON())) //nolint:testifylint // the bytes matter
	item := root.Get("a").Items[1].Pos
	assert.Equal(t, [2]int{3, 15}, [2]int{item.Line, item.Column})
	assert.Contains(t, item.Source, `"a": [true`)
}

func TestJSONTellsWhereItIsNotStrict(t *testing.T) {
	for text, line := range map[string]int{
		"// top\n{}":                     1,
		"{\n\"a\": 1 /* why */\n}":       2,
		"{\n\"a\": 1,\n}":                2,
		"{\"a\": [\n1,\n2,]}":            3,
		"{\n\n// nothing\n}":             3,
		"{}\n// no line end":             2,
		"{\"a\": [1 , 2 ] ,\n\"b\": 1 }": 0,
	} {
		_, nonStrict, err := ParseJSON("f.json", text)
		require.NoError(t, err, text)
		assert.Equal(t, line, nonStrict.Line, text)
	}
}

func TestJSONTakesTheLastOfARepeatedKey(t *testing.T) {
	root, _, err := ParseJSON("f.json", `{"a": 1, "A": 2, "a": 3}`)
	require.NoError(t, err)
	assert.JSONEq(t, `{"a":3,"A":2}`, string(root.JSON()))
}

func TestBadJSONNamesItsLine(t *testing.T) {
	_, _, err := ParseJSON("f.json", "{\n\"a\": 1\n\"b\": 2}")
	require.ErrorContains(t, err, "f.json:3: invalid JSON")
	_, _, err = ParseJSON("f.json", "{\n\"a\": 1")
	require.ErrorContains(t, err, "f.json:2: invalid JSON")
	_, _, err = ParseJSON("f.json", strings.Repeat("[", 1<<20))
	require.ErrorContains(t, err, "nested deeper")
}

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,"x",null]}`, "{/* c */\"a\":1,}", "[", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, nonStrict, err := ParseJSON("f.json", text)
		if err == nil && strings.TrimSpace(text) != "" {
			assert.Equal(t, json.Valid([]byte(text)), nonStrict.Line == 0, "strictness")
			assert.True(t, json.Valid(root.JSON()))
		}
	})
}
