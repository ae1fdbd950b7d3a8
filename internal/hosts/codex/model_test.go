package codex_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/hosts/codex"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var model = codex.Format.Model

func TestLongNamesEndInADigest(t *testing.T) {
	longest := strings.Repeat("x", 128-len("mcp__s__"))
	name, _ := model.ToolName("s", longest)
	assert.Equal(t, "mcp__s__"+longest, name)
	name, ok := model.ToolName("s", longest+"x")
	assert.True(t, ok)
	assert.Len(t, name, 128)
	assert.Regexp(t, `^mcp__s__x+_[0-9a-f]{12}$`, name)
}

func TestCollidingNamesAreToldApart(t *testing.T) {
	name, ok := model.DistinctName("s", "a-b")
	assert.True(t, ok)
	assert.Equal(t, "mcp__s__a_b_96cd33c7aef8", name)
}

func TestNoDescriptionIsCut(t *testing.T) {
	long := strings.Repeat("漢", 20_000)
	assert.Equal(t, long, model.Cut(long))
}

func TestServersThatAreSpeltAlikeAreToldApart(t *testing.T) {
	m := configtest.New(t, ".codex/config.toml", `mcp_servers = {a-b = {command = "x"}, a_b = {command = "y"}, mcp__kit = {command = "z"}}`)
	adjusted := m.Load(config.Options{File: ".codex/config.toml"}).Host.Model
	assert.Regexp(t, `^mcp__a_b_[0-9a-f]{12}__get$`, adjusted.FullName("a-b", "get"))
	assert.NotEqual(t, adjusted.FullName("a-b", "get"), adjusted.FullName("a_b", "get"))
	assert.Equal(t, "mcp__kit__get", adjusted.FullName("mcp__kit", "get"))
}

func TestAToolsOwnLimitOnResultsOutranksTheFiles(t *testing.T) {
	m := configtest.New(t, ".codex/config.toml", "tool_output_token_limit = 1000\n"+`mcp_servers.s = {command = "x", tools.big.output_token_limit = 50000}`)
	adjusted := m.Load(config.Options{File: ".codex/config.toml"}).Host.Model
	assert.InDelta(t, 48_000, model.ResultBytes, 50)
	assert.InDelta(t, 4800, adjusted.For("s", trace.Tool{Name: "small"}).ResultBytes, 50)
	assert.InDelta(t, 240_000, adjusted.For("s", trace.Tool{Name: "big"}).ResultBytes, 50)
}

func TestTheUsersApprovalsApplyToAnotherHostsFile(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"a": {"command": "x"}, "b": {"command": "y"}}}`,
		"~/.codex/config.toml", `mcp_servers = {a = {command = "z", default_tools_approval_mode = "approve", disabled_tools = ["rm"]}, mine = {command = "m"}}`)
	opts := config.Options{Host: "codex", File: ".mcp.json"}
	c := m.Load(opts)
	assert.Equal(t, []string{"a", "b"}, c.Names())
	assert.Equal(t, "auto deny ask", m.Actions(c, "", "", "a/edit", "a/rm", "b/edit"))

	m.Write("~/.codex/config.toml", "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"")
	assert.Equal(t, "auto", m.Actions(m.Load(opts), "", "", "b/edit"))

	staged, _ := m.Restage(c, "codex")
	assert.Equal(t, "auto deny ask", m.Actions(staged, "", "", "a/edit", "a/rm", "b/edit"))
}
