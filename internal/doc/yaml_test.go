package doc

import (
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
		"{b: 1, a: 2}":                          `{"b":1,"a":2}`,
		"[123456789012345678901234, 1.10, 1e3]": `[123456789012345678901234,1.10,1e3]`,
		"[007, 0x10, no, !!str 5, '5', ~]":      `["007",16,"no","5","5",null]`,
		"a: |\n  one\n  two\n":                  `{"a":"one\ntwo\n"}`,
		"a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}": `{"a":{"p":1,"q":2},"b":{"q":3,"p":1}}`,
		"# only a comment\n":                    `null`,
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
		"a: 1\nb: [1\n":           "f.yaml:2: invalid YAML",
		"a: 1\na: 2\n":            "f.yaml:2",
		"a: 1\n---\nb: 2\n":       "a second YAML document",
		"deny: [*.delete]\n":      "put text that starts with * in quotes",
		strings.Repeat("[", 1000): "nested deeper",
		bomb:                      "aliases expand past the limit",
	} {
		_, err := ParseYAML("f.yaml", text)
		assert.ErrorContains(t, err, want)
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
