package hosts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

// serverWith loads a server "a" from one of these files, with arg as its argument.
func serverWith(m *configtest.Machine, file, arg string) *config.Server {
	m.Write(file, fmt.Sprintf(map[string]string{
		"mcpbench.yaml":    `servers: {a: {command: a, args: [%q]}}`,
		".mcp.json":        `{"mcpServers": {"a": {"command": "a", "args": [%q]}}}`,
		".vscode/mcp.json": `{"servers": {"a": {"command": "a", "args": [%q]}}}`,
		"catalog.yaml":     `registry: {a: {image: a, command: [%q], secrets: [{env: A}]}}`,
	}[file], arg))
	return m.Load(config.Options{File: file}).Server("a")
}

func TestEachFormatExpandsAsItsHostDoes(t *testing.T) {
	m := configtest.New(t)
	for name, value := range map[string]string{"SET": "v", "EMPTY": "", "NESTED": "${SET}"} {
		t.Setenv(name, value)
	}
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
		"${workspaceFolder}": {"!", "${workspaceFolder}", m.Dir},
		"${input:key}":       {"${input:key}", "${input:key}", "!"},
	} {
		for i, file := range []string{"mcpbench.yaml", ".mcp.json", ".vscode/mcp.json"} {
			got := "!"
			if launch, err := serverWith(m, file, in).Launch(); err == nil {
				got = launch.Argv[1]
			}
			assert.Equal(t, want[i], got, "%s in %s", in, file)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"${A}", "a${B:-${A}}b", "${", "$}{${}}", "${env:A}${input:é}${/}", "${$}{A}"} {
		f.Add(seed, "${SECRET}")
	}
	var resolvers []config.Resolver
	const secret = "\x00the secret\x00"
	f.Fuzz(func(t *testing.T, written, value string) {
		if resolvers == nil { // not under f, whose finds would then be saved in the throwaway folder
			m := configtest.New(t)
			for _, file := range []string{"mcpbench.yaml", ".mcp.json", ".vscode/mcp.json", "catalog.yaml"} {
				resolvers = append(resolvers, serverWith(m, file, "x").Resolve)
			}
		}
		x := config.Expander{Lookup: func(name string) (string, bool) {
			found, ok := map[string]string{"A": value, "SECRET": secret}[name]
			return found, ok
		}}
		for _, resolve := range resolvers {
			got := x.Expand(config.Text{V: written}, resolve)
			if !strings.Contains(written, "${") {
				assert.Equal(t, written, got)
			}
			if !strings.Contains(written, "SECRET") && !strings.Contains(written+value, "\x00") {
				assert.NotContains(t, got, secret, "a value was expanded again")
			}
		}
		got := x.Expand(config.Text{V: strings.ReplaceAll(written, "$", "${$}") + "${A}"}, resolvers[0])
		assert.Equal(t, written+value, got, "escaped text must come back as it was")
	})
}
