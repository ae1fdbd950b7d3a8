package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestAHostsServerIsKnownHoweverItIsWritten(t *testing.T) {
	m := configtest.New(t)
	// entry writes a URL, or a command line, as JSON.
	entry := func(text string) string {
		if strings.HasPrefix(text, "http") {
			return `{"url": "` + text + `"}`
		}
		words := strings.Fields(text)
		return `{"command": "` + words[0] + `", "args": ["` + strings.Join(words[1:], `", "`) + `"]}`
	}
	for pair, same := range map[[2]string]bool{
		{"python3 srv.py", "python3 ./srv.py"}:                               true,
		{"python3 srv.py", "/usr/bin/python ${workspaceFolder}/srv.py"}:      true,
		{"bin/srv --root=data", "./bin/srv --root ./data/"}:                  true,
		{"npx @a/fs@1.2.3 .", "npx -y @a/fs@latest ./"}:                      true,
		{"npx @a/fs ${DIR}", "cmd /c pnpm dlx @a/fs ${env:DIR}"}:             true,
		{"uvx fs==1.0 x", "uvx --python 3.12 fs x"}:                          true,
		{"docker run -i --rm r:5000/fs:1", "docker run --rm -i r:5000/fs"}:   true,
		{"https://a.example/mcp", "https://A.example:443/mcp/"}:              true,
		{"python3 srv.py", "python3 other/srv.py"}:                           false,
		{"npx @a/fs one", "npx @a/fs two"}:                                   false,
		{"npx @a/fs x", "npx @a/git x"}:                                      false,
		{"npx db ${ONE}", "npx db ${env:TWO}"}:                               false,
		{"docker run -v one:/data fs:1", "docker run -v two:/data fs:1"}:     false,
		{"https://a.example/mcp?team=one", "https://a.example/mcp?team=two"}: false,
	} {
		m.Write("mcpbench.yaml", "servers: {files: "+entry(pair[0])+"}\npolicy: {deny: [mcp.files.wipe]}")
		m.Write(".vscode/mcp.json", `{"servers": {"fs": `+entry(pair[1])+`}}`)
		assert.Equal(t, same, strings.Contains(m.Findings(config.Options{}), "starts fs itself"), pair)
	}
}
