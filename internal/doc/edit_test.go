package doc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpbench/mcpbench/internal/doc"
)

func edited(t *testing.T, name, before string) (string, error) {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(before), 0o600))
	e := doc.Edit(path)
	e.Append([]string{"s", "a.b", "deny"}, "x")
	e.Set([]string{"s", "a.b", "on"}, doc.Boolean(false))
	err := e.Save()
	after, readErr := os.ReadFile(path)
	require.NoError(t, readErr)
	return string(after), err
}

func TestAnEditKeepsAllElseHoweverTheFileWasSaved(t *testing.T) {
	utf16 := func(text string) string {
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return saved
	}
	savings := []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\ufeff" + text },
		func(text string) string { return utf16(strings.ReplaceAll(text, "\n", "\r\n")) },
	}
	for name, c := range map[string][2]string{
		"empty.json":   {"\n", "{\n  's': {\n    'a.b': {\n      'deny': [\n        'x'\n      ],\n      'on': false\n    }\n  }\n}\n"},
		"line.json":    {"{'s': {'a.b': {'on': true, 'deny': ['é']}}}", "{'s': {'a.b': {'on': false, 'deny': ['é', 'x']}}}"},
		"comment.json": {"{'s': {'a.b': {\n\t'deny': [\n\t\t'y' // why\n\t], // end\n}}}", "{'s': {'a.b': {\n\t'deny': [\n\t\t'y', // why\n\t\t'x'\n\t], // end\n\t'on': false,\n}}}"},
		"null.json":    {"{'s': null}", "{'s': {'a.b': {'deny': ['x'], 'on': false}}}"},
		"new.toml":     {"m = 1 # c\n", "m = 1 # c\n\n[s.'a.b']\ndeny = ['x']\non = false\n"},
		"table.toml":   {"[s.'a.b'] # c\n  on = true # d\n\n[t]\n", "[s.'a.b'] # c\n  on = false # d\n  deny = ['x']\n\n[t]\n"},
		"kin.toml":     {"[s.c]\nk = 1\n\n# t\n[t]\n", "[s.c]\nk = 1\n\n[s.'a.b']\ndeny = ['x']\non = false\n\n# t\n[t]\n"},
		"list.toml":    {"[s.'a.b']\ndeny = [\n  'y' # a, b\n]", "[s.'a.b']\ndeny = [\n  'y', # a, b\n  'x'\n]\non = false"},
		"inline.toml":  {"[s]\n'a.b' = { deny = [] }\n", "[s]\n'a.b' = { deny = ['x'], on = false }\n"},
		"nested.toml":  {"s = {'a.b' = {k = 1}}\n", "s = {'a.b' = {k = 1, deny = ['x'], on = false}}\n"},
		"dotted.toml":  {"[s]\n'a.b'.k = 1\nc.k = 2\n", "[s]\n'a.b'.k = 1\n'a.b'.deny = ['x']\n'a.b'.on = false\nc.k = 2\n"},
	} {
		for _, save := range savings {
			after, err := edited(t, name, save(strings.ReplaceAll(c[0], "'", `"`)))
			require.NoError(t, err, name)
			assert.Equal(t, save(strings.ReplaceAll(c[1], "'", `"`)), after, name)
		}
	}
}

func TestAFileThatCannotBeEditedIsLeftAlone(t *testing.T) {
	for name, before := range map[string]string{"broken.json": `{"s": `, "kind.json": `{"s": {"a.b": {"deny": "y"}}}`, "kind.toml": "s = 1\n"} {
		after, err := edited(t, name, before)
		require.ErrorContains(t, err, name+":1")
		assert.Equal(t, before, after)
	}
}

func TestAnEditDoesNotUndoWhatAnotherProgramHasJustWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"a": 1}`), 0o600))
	e := doc.Edit(path)
	e.Set([]string{"b"}, doc.Boolean(true))
	require.NoError(t, os.WriteFile(path, []byte(`{"a": 2}`), 0o600))
	require.ErrorContains(t, e.Save(), "another program")
	assert.Equal(t, "2", doc.Edit(path).Root().Get("a").Text)
}
