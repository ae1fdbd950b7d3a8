package doc

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestYAMLBecomesJSONWithoutLosingDigits(t *testing.T) {
	for text, want := range map[string]string{
		"{b: 1, a: 2}":                                              `{"b":1,"a":2}`,
		"[123456789012345678901234, 1.10, 1e3]":                     `[123456789012345678901234,1.10,1e3]`,
		"[007, 0x10, no, !!str 5, '5', ~]":                          `["007",16,"no","5","5",null]`,
		"a: |\n  one\n  two\n":                                      `{"a":"one\ntwo\n"}`,
		"a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}":                     `{"a":{"p":1,"q":2},"b":{"q":3,"p":1}}`,
		"a: {é: , c: null, d: }":                                    `{"a":{"é":null,"c":null,"d":null}}`,
		"a: \ufffd":                                                 "{\"a\":\"\ufffd\"}",
		"a: {args: [mcp/x:latest, 8080:80], u: http://h/?q=1}":      `{"a":{"args":["mcp/x:latest","8080:80"],"u":"http://h/?q=1"}}`,
		"a: x\ty\nb: \"x\ty\"\n\t\nc:\n-\nd: 1":                     `{"a":"x\ty","b":"x\ty","c":[null],"d":1}`,
		"---\n[3_000, +1, .5, .inf, 2027-01-31, True, 1:30]\n---\n": `[3000,1,0.5,".inf","2027-01-31",true,"1:30"]`,
		"# only a comment\n":                                        `null`,
	} {
		root, err := ParseYAML("f.yaml", text)
		require.NoError(t, err, text)
		assert.Equal(t, want, string(root.JSON()), text)
	}
}

func TestBadYAMLNamesItsCause(t *testing.T) {
	bomb := "a0: &a0 [" + strings.Repeat("xxxxxxxx,", 10) + "]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for text, want := range map[string]string{
		"a: 1\nb: [1\n":              "f.yaml:2: invalid YAML",
		"a: 1\nb: caf\xe9":           "f.yaml:2: the text is not UTF-8",
		"a: &a [*a]":                 "inside its own anchor",
		"a: {{name}}":                "put text that starts with { or [ in quotes",
		`a: "C:\Users"`:              "single quotes",
		"a: 1\nb: 'x\nc: 2\n":        "f.yaml:2: invalid YAML",
		"deny: [a,\u00a0b]":          "no-break space",
		"a\x00:\x00":                 "not UTF-8",
		"args: {query:pay}":          "put a space after each colon",
		"args: {query: one, two}":    "a key has no value",
		"args: {query:\u00a0pay}":    "no-break space",
		"a:\u00a01\nb: 2":            "no-break space",
		"a:\n\tb: 1":                 "indent with spaces",
		strings.Repeat("- ", 1000):   "nested deeper",
		"a: 1\na: 2\n":               "f.yaml:2",
		"a: 1\n---\nb: 2\n":          "a second YAML document",
		"deny: [*.delete]\n":         "put text that starts with * in quotes",
		strings.Repeat("[", 100_000): "nested deeper",
		bomb:                         "aliases expand past the limit",
	} {
		_, err := ParseYAML("f.yaml", text)
		assert.ErrorContains(t, err, want, "%.80q", text)
	}
}

func TestFilesReadAlikeHoweverTheyWereSaved(t *testing.T) {
	const clean = "name: é\nn: 1\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "f")
	for _, saved := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide} {
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		text, err := ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, clean, text)
	}
}

func TestAMissingFileIsNamedOnce(t *testing.T) {
	_, err := ReadFile("absent.yaml")
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Equal(t, 1, strings.Count(err.Error(), "absent.yaml"))
}

func FuzzParseYAML(f *testing.F) {
	f.Add("a: &x {p: [1, 0x10, 'q'], é: }\nb:\n  <<: *x\n  c: |\n    text\n")
	f.Fuzz(func(t *testing.T, text string) {
		if root, err := ParseYAML("f.yaml", text); err == nil {
			require.True(t, json.Valid(root.JSON()), "%s", root.JSON())
		}
	})
}
