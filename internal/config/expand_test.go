package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/diag"
)

func expandWith(d dialect, s string, env map[string]string) (string, []Finding) {
	x := &expander{lookup: func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}}
	return x.expand(text{V: s}, d), x.findings
}

func claudeDialect() dialect { return (&claudeReading{}).dialect("") }

func TestEachDialectExpandsAsItsHostDoes(t *testing.T) {
	env := map[string]string{"SET": "v", "EMPTY": "", "NESTED": "${SET}"}
	dialects := []dialect{ourDialect, claudeDialect(), editorDialect("VS Code", "/w", nil)}
	// A ! marks a server that does not start.
	for in, want := range map[string][3]string{
		"a${SET}b${SET}":     {"avbv", "avbv", "a${SET}b${SET}"},
		"${UNSET}":           {"!", "${UNSET}", "${UNSET}"},
		"${UNSET:-d}":        {"d", "d", "${UNSET:-d}"},
		"${UNSET:-}":         {"", "", "${UNSET:-}"},
		"${EMPTY:-d}":        {"d", "", "${EMPTY:-d}"},
		"${UNSET:-${SET}}":   {"${SET}", "${SET}", "${UNSET:-${SET}}"},
		"${NESTED}":          {"${SET}", "${SET}", "${NESTED}"},
		"$SET ~/a ${SET":     {"$SET ~/a ${SET", "$SET ~/a ${SET", "$SET ~/a ${SET"},
		"${$}{SET}":          {"${SET}", "${$}{SET}", "${$}{SET}"},
		"${env:SET}":         {"!", "${env:SET}", "v"},
		"${env:UNSET}":       {"!", "${env:UNSET}", ""},
		"${workspaceFolder}": {"!", "${workspaceFolder}", "/w"},
		"${input:key}":       {"${input:key}", "${input:key}", "!"},
	} {
		for i, d := range dialects {
			got, findings := expandWith(d, in, env)
			if len(findings) > 0 && findings[0].Severity == diag.Error {
				got = "!"
			}
			assert.Equal(t, want[i], got, "%s in dialect %d", in, i)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"${A}", "a${B:-${A}}b", "${", "$}{${}}", "${env:A}${input:é}${/}", "${$}{A}"} {
		f.Add(seed, "${SECRET}")
	}
	const secret = "\x00the secret\x00"
	f.Fuzz(func(t *testing.T, written, value string) {
		env := map[string]string{"A": value, "SECRET": secret}
		secrets := []string{"A"}
		for _, d := range []dialect{ourDialect, claudeDialect(), editorDialect("VS Code", "/w", nil), dockerDialect(nil, &secrets)} {
			got, _ := expandWith(d, written, env)
			if !strings.Contains(written, "${") {
				assert.Equal(t, written, got)
			}
			if !strings.Contains(written, "SECRET") && !strings.Contains(written+value, "\x00") {
				assert.NotContains(t, got, secret, "a value was expanded again")
			}
		}
		got, _ := expandWith(ourDialect, strings.ReplaceAll(written, "$", "${$}")+"${A}", env)
		assert.Equal(t, written+value, got, "escaped text must come back as it was")
	})
}
