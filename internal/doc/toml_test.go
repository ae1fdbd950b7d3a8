package doc

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sampleTOML = `top.dotted = 0x10
[servers."a.b"]
args = [
  "one",  # a comment
  'C:\two',
]
env = { N = 1_000, F = +1.5, ON = true, DAY = 2026-01-02 }
[[rules]]
id = 1
[[rules]]
id = 2
[rules.more]
limit = inf
`

func TestTOMLGivesTheSameTreeAsJSON(t *testing.T) {
	root, err := ParseTOML("f.toml", sampleTOML)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"top": {"dotted": 16},
		"servers": {"a.b": {"args": ["one", "C:\\two"], "env": {"N": 1000, "F": 1.5, "ON": true, "DAY": "2026-01-02"}}},
		"rules": [{"id": 1}, {"id": 2, "more": {"limit": "inf"}}]}`, string(root.JSON()))
	server := root.Get("servers").Get("a.b")
	assert.Equal(t, 2, server.Pos.Line)
	assert.Equal(t, 5, server.Get("args").Items[1].Pos.Line)
	assert.Equal(t, 7, server.Get("env").Get("ON").Pos.Line)
}

func TestBadTOMLNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"[a]\nx = 1\n[a]\n":                   "f.toml:3: invalid TOML",
		"a = 1\nb =\u00a01\n":                 "f.toml:2: invalid TOML: unexpected character U+00A0",
		"a = 1\nb = \"open\n":                 "f.toml:2: invalid TOML",
		"a = " + strings.Repeat("[", 1<<20):   "nested deeper",
		strings.Repeat("a.", 300) + "a = 1\n": "nested deeper",
	} {
		_, err := ParseTOML("f.toml", text)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParseTOML(f *testing.F) {
	f.Add(sampleTOML)
	f.Fuzz(func(t *testing.T, text string) {
		if root, err := ParseTOML("f.toml", text); err == nil {
			assert.True(t, json.Valid(root.JSON()))
		}
	})
}
