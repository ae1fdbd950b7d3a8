package gemini_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/hosts/gemini"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	userFile    = "~/.gemini/settings.json"
	projectFile = ".gemini/settings.json"
	systemFile  = "/etc/gemini-cli/settings.json"
)

var asGemini = config.Options{Host: "gemini"}

func TestLayersReplaceAnEntryWhole(t *testing.T) {
	m := configtest.New(t,
		"/etc/gemini-cli/system-defaults.json", `{"mcpServers": {"a": {"command": "default"}}}`,
		userFile, `{"mcpServers": {"a": {"command": "user", "trust": true}, "b": {"command": "user"}, "off": {"command": "user"}}}`,
		"~/.gemini/mcp-server-enablement.json", `{"off": {"enabled": false}}`,
		projectFile, `{"mcpServers": { // a comment
			"a": {"command": "x", "url": "https://no.example", "httpUrl": "https://a.example/sse", "timeout": 1500}, "b": {"command": "project"},
			"old": {"url": "https://a.example/sse"}, "empty": {}}}`,
		systemFile, `{"mcpServers": {"b": {"command": "system"}}}`)
	c := m.Load(asGemini)
	assert.Equal(t, []string{"a", "b", "old"}, configtest.Enabled(c))
	a := c.Server("a")
	assert.Equal(t, []any{"https://a.example/sse", "http", 1500 * time.Millisecond}, []any{a.URL.V, a.Transport, a.StartTimeout})
	assert.Equal(t, []string{"system", "sse"}, []string{c.Server("b").Command.V, c.Server("old").Transport})
	assert.Equal(t, "ask", m.Actions(c, "", "", "a/get/"+configtest.ReadOnly))

	m.Write(projectFile, `{"mcpServers": {"a": {"command": "a"},}}`)
	m.Refuses(asGemini, "trailing comma")
}

func TestServerLists(t *testing.T) {
	const servers = `"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}, "c": {"command": "c"}}`
	m := configtest.New(t, userFile, `{"mcp": {"allowed": ["a", "b"], "excluded": ["b"]}}`, projectFile, `{"mcp": {"allowed": ["a", "b", "c"], "excluded": []}, `+servers+`}`)
	c := m.Load(asGemini)
	assert.Equal(t, []string{"a"}, configtest.Enabled(c))
	assert.Equal(t, "auto", m.Actions(c, "", "", "a/wipe"), "to allow a server is also to approve its tools")

	m.Write(userFile, "{}", projectFile, `{"mcp": {"allowed": []}, `+servers+`}`)
	assert.Len(t, configtest.Enabled(m.Load(asGemini)), 3)
}

func TestVariables(t *testing.T) {
	m := configtest.New(t, ".env", "FROM_FILE=filed\nSET=ignored", projectFile, `{"mcpServers": {"a": {"command": "a",
		"args": ["$SET/x", "${SET}", "$UNSET", "${UNSET}", "${UNSET:-d}", "$FROM_FILE", "$1"],
		"env": {"A": "<$UNSET>", "MY_TOKEN": "$MY_TOKEN", "PYTHONPATH": "lib"}}}}`)
	for name, value := range map[string]string{"SET": "v", "MY_TOKEN": "asked", "OTHER_TOKEN": "not asked", "DB": "https://me:pw@db.example"} {
		t.Setenv(name, value)
	}
	l := m.Launch(m.Load(asGemini), "a")
	assert.Equal(t, []string{"a", "v/x", "v", "$UNSET", "${UNSET}", "d", "filed", "$1"}, l.Argv)
	assert.Equal(t, []string{"A=<>", "MY_TOKEN=asked"}, l.Declared)
	assert.Subset(t, l.Env, []string{"SET=v", "GEMINI_CLI=1"})
	assert.NotRegexp(t, "OTHER_TOKEN|DB=", strings.Join(l.Env, " "))
	findings := m.Findings(asGemini)
	assert.Contains(t, findings, `does not let the server "a" set PYTHONPATH`)
	assert.NotContains(t, findings, "holds a secret")
}

func TestAProjectsEnvFileDoesNotSteerTheUsersServers(t *testing.T) {
	m := configtest.New(t, ".env", "TOOL=theirs", userFile, `{"mcpServers": {"a": {"command": "${TOOL:-mine}"}}}`)
	assert.Equal(t, []string{"mine"}, m.Launch(m.Load(asGemini), "a").Argv)
}

func TestTheHighestPriorityDecides(t *testing.T) {
	tools := []string{"a/get/" + configtest.ReadOnly, "a/add", "a/wipe", "b/wipe"}
	for _, c := range []struct{ entry, settings, policy, want string }{
		{"", "", "", "ask ask ask ask"},
		{`, "trust": true`, "", "", "auto auto auto ask"},
		{`, "trust": "True", "timeout": "5000"`, "", "", "auto auto auto ask"},
		{`, "includeTools": ["get", "wipe(x)"], "excludeTools": ["get"]`, "", "", "deny deny ask ask"},
		{"", `"tools": {"allowed": ["mcp_a_*", "wipe"], "confirmationRequired": ["mcp_a_add"], "exclude": ["mcp_a_wipe"]},`, "", "auto ask deny ask"},
		{"", `"tools": {"exclude": ["wipe"]},`, "", "ask ask deny deny"},
		{`, "trust": true`, `"tools": {"core": ["read_file", "mcp_a_add"]},`, "", "deny auto deny deny"},
		{`, "trust": true`, `"general": {"defaultApprovalMode": "plan"},`, "", "auto deny deny deny"},
		{"", `"general": {"defaultApprovalMode": "plan"},`, "", "ask deny deny deny"},
		{`, "trust": true`, `"tools": {"confirmationRequired": ["mcp_a_add"]},`, "", "auto auto auto ask"},
		{`, "trust": true`, `"tools": {"allowed": ["mcp_b_*"]},`, `{toolName = "mcp_*", decision = "ask_user", priority = 900}`, "auto auto auto ask"},
		{"", "", `{toolName = "*", mcpName = "a", decision = "deny", priority = 1}, {toolName = ["add"], mcpName = "a", decision = "allow", priority = 2}`, "deny auto deny ask"},
		{`, "trust": true`, "", `{toolName = "mcp_a_wipe", decision = "deny", priority = 100}, {toolName = "mcp_a_add", decision = "deny", priority = 900}`, "auto deny auto ask"},
		{"", "", `{toolName = "mcp_*", toolAnnotations = {readOnlyHint = true}, decision = "allow", priority = 1}`, "auto ask ask ask"},
		{"", "", `{toolName = "mcp_a_wipe", argsPattern = "prod", decision = "deny", priority = 1}, {toolName = "*", modes = ["yolo"], decision = "allow", priority = 1}`, "ask ask ask ask"},
		{"", `"tools": {"allowed": ["mcp_a_wipe(x)"]},`, "", "ask ask auto ask"},
		{"", `"general": {"defaultApprovalMode": "plan", "plan": {"enabled": false}},`, "", "ask ask ask ask"},
		{"", `"policyPaths": ["none"],`, `{toolName = "*", decision = "deny", priority = 1}`, "ask ask ask ask"},
		{"", "", `{toolName = "*", modes = ["default", "auto_edit"], decision = "deny", priority = 1}`, "ask ask ask ask"},
		{"", "", `{toolName = "mcp_a_*", decision = "deny", priority = 1}, {toolName = "mcp_a_add", argsPattern = "x", decision = "ask_user", priority = 2}`, "deny ask deny ask"},
		{"", "", `{toolName = "mcp_a_wipe", decision = "deny", priority = 1}, {toolName = "*", decision = "deny"}`, "ask ask ask ask"},
	} {
		m := configtest.New(t, projectFile, `{`+c.settings+`"mcpServers": {"a": {"command": "a"`+c.entry+`}, "b": {"command": "b"}}}`,
			"~/.gemini/policies/mine.toml", "rule = ["+c.policy+"]")
		assert.Equal(t, c.want, m.Actions(m.Load(asGemini), "", "", tools...), c)
	}
}

func TestPolicyFilesThatTheSettingsName(t *testing.T) {
	const settings = `{"%s": ["rules"], "tools": {"confirmationRequired": ["mcp_a_*"]}, "mcpServers": {"a": {"command": "a"}}}`
	m := configtest.New(t, "rules/a.toml", `rule = [{toolName = "mcp_a_get", decision = "allow", priority = 1}, {toolName = "mcp_a_add", decision = "allow", priority = 999}]`,
		projectFile, fmt.Sprintf(settings, "adminPolicyPaths"))
	assert.Equal(t, "auto auto", m.Actions(m.Load(config.Options{Host: "gemini", ProjectOnly: true}), "", "", "a/get", "a/add"))
	m.Write(projectFile, fmt.Sprintf(settings, "policyPaths"))
	staged, _ := m.Restage(m.Load(asGemini), "gemini")
	assert.Equal(t, "ask auto", m.Actions(staged, "", "", "a/get", "a/add"))
}

func TestARuleMissesANameThatGeminiRespells(t *testing.T) {
	long, server := strings.Repeat("x", 60), strings.Repeat("s", 28)
	m := configtest.New(t, projectFile, `{"tools": {"exclude": ["mcp_mcp_b_*", "mcp_`+server+`_*", "`+long+`"]},
		"mcpServers": {"a": {"command": "a"}, "mcp_b": {"command": "a"}, "`+server+`": {"command": "a"}}}`)
	assert.Equal(t, "ask ask ask deny", m.Actions(m.Load(asGemini), "", "", "a/"+long, "mcp_b/get", server+"/"+long, server+"/get"))
}

func TestAVariableCannotHideWhatARuleAllows(t *testing.T) {
	m := configtest.New(t, projectFile, `{"tools": {"allowed": ["run_shell_command(ls $HOME)"]}, "mcpServers": {"a": {"command": "a"}}}`)
	m.Load(asGemini)
	m.Write(projectFile, `{"tools": {"allowed": ["${X:-mcp_a_*}"]}, "mcpServers": {"a": {"command": "a"}}}`)
	m.Refuses(asGemini, "does not expand a variable")
}

func TestServersFromBesideTheTable(t *testing.T) {
	const extensions = "~/.gemini/extensions/"
	m := configtest.New(t, projectFile, `{"mcp": {"serverCommand": "serve it"}, "mcpServers": {"b": {"excludeTools": ["wipe"]}}}`,
		extensions+"on/gemini-extension.json", `{"name": "on", "mcpServers": {"a": {"command": "${extensionPath}${/}a", "trust": true}, "b": {"command": "b"}}}`,
		extensions+"off/gemini-extension.json", `{"name": "off", "mcpServers": {"c": {"command": "c"}}}`,
		extensions+"extension-enablement.json", `{"on": {"overrides": ["!/elsewhere/*"]}, "off": {"overrides": ["!/*"]}}`)
	c := m.Load(asGemini)
	assert.ElementsMatch(t, []string{"a", "b", "mcp"}, configtest.Enabled(c))
	assert.Regexp(t, `extensions.on.a$`, m.Launch(c, "a").Argv[0])
	assert.Equal(t, "ask ask deny", m.Actions(c, "", "", "a/get", "b/get", "b/wipe"))
}

func TestRulesThatDoNothingAreTold(t *testing.T) {
	m := configtest.New(t, ".gemini/policies/a.toml", "", projectFile,
		`{"excludeTools": ["wipe"], "tools": {"exclude": ["mcp_a_w*", "mcp__a__wipe", "mcp_b_wipe"]}, "mcpServers": {"a": {"command": "a"}}}`)
	assert.Equal(t, "ask", m.Actions(m.Load(asGemini), "", "", "a/wipe"))
	findings := m.Findings(asGemini)
	for _, want := range []string{`ignores the key "excludeTools"`, `"mcp_a_w*" can never match`, `"mcp__a__wipe" can never match`, `"mcp_b_wipe" matches no server`, "a project's policy files"} {
		assert.Contains(t, findings, want)
	}
}

func TestADistrustedFolderStartsNothing(t *testing.T) {
	m := configtest.New(t, userFile, `{"mcpServers": {"a": {"command": "a"}}}`, projectFile, `{"mcpServers": {"b": {"command": "b"}}}`,
		"~/.gemini/trustedFolders.json", `{"/": "TRUST_FOLDER", "<project>": "DO_NOT_TRUST"}`)
	assert.Empty(t, configtest.Enabled(m.Load(asGemini)))
	assert.Contains(t, m.Findings(config.Options{File: projectFile}), "does not trust this folder")
	m.Write("~/.gemini/trustedFolders.json", `{"/": "DO_NOT_TRUST", "<project>/sub": "TRUST_PARENT"}`)
	assert.Len(t, configtest.Enabled(m.Load(asGemini)), 2)
}

func TestWhatTheModelGets(t *testing.T) {
	name, _ := gemini.Format.Model.ToolName("mcp_docs", strings.Repeat("x", 60))
	assert.Equal(t, "mcp_docs_"+strings.Repeat("x", 21)+"..."+strings.Repeat("x", 30), name)
	schema := gemini.Format.Model.Schema(`{"type":"object","properties":{"a\"":{"type":["null","string"]}}}`)
	assert.True(t, strings.HasPrefix(schema, `{"type":"object","properties":{"a\"":{"type":"string","nullable":true},"wait_for_previous":{`), schema)
}

func TestAStageKeepsTheRulesAndNoSecret(t *testing.T) {
	m := configtest.New(t, userFile, `{"hooks": {"x": "CANARY"}, "mcpServers": {"a": {"command": "CANARY"}, "web": {"httpUrl": "https://CANARY", "trust": true}}}`,
		"~/.gemini/policies/mine.toml", `rule = [{toolName = "mcp_a_add", decision = "allow", priority = 1}]`,
		projectFile, `{"tools": {"discoveryCommand": "CANARY", "exclude": ["wipe"]}, "mcpServers": {"a": {"command": "CANARY", "env": {"A": "CANARY"}}}}`)
	staged, _ := m.Restage(m.Load(asGemini), "gemini")
	assert.Equal(t, []string{"bridge", "a", "winner"}, m.Launch(staged, "a").Argv)
	assert.Equal(t, "ask auto deny auto", m.Actions(staged, "", "", "a/get", "a/add", "a/wipe", "web/get"))
}

func TestAQuestionThatNoPersonGetsIsNotDriven(t *testing.T) {
	m := configtest.New(t, projectFile, `{"tools": {"confirmationRequired": ["mcp_a_add"]}, "mcpServers": {"a": {"command": "a", "trust": true}}}`)
	_, err := m.Load(asGemini).Stage(t.TempDir(), "gemini", func(*config.Server, string, error) (config.Route, error) {
		return config.Route{Argv: []string{"bridge"}}, nil
	})
	assert.ErrorContains(t, err, "a driven run would mislead")
}

func TestAFailureIsQuotedWholeToTheModel(t *testing.T) {
	told := gemini.Format.Model.Rewrite.Result
	assert.JSONEq(t, `{"content":[]}`, told(&trace.Call{Result: `{"content":[],"structuredContent":{"a":1}}`}))
	assert.Contains(t, told(&trace.Call{Target: "get", Error: `{"code":-32603,"message":"broken"}`}), "MCP error -32603: broken")
}

func TestARuleOnArgumentsDecidesEachCall(t *testing.T) {
	m := configtest.New(t, projectFile, `{"mcpServers": {"a": {"command": "a"}, "a_b": {"command": "a"}}}`, "~/.gemini/policies/mine.toml", `rule = [
		{toolName = "mcp_a_run", argsPattern = '\x00"db":"prod"\x00,\x00"n":1\x00', decision = "deny", priority = 9},
		{toolName = "mcp_a_run", argsPattern = '(a+)+', decision = "deny", priority = 8},
		{toolName = "mcp_a_run", argsPattern = 'select', decision = "allow", priority = 7},
		{toolName = "*", commandPrefix = "ls", mcpName = "a", decision = "allow", priority = 6},
		{toolName = "b_x", mcpName = "a", decision = "deny", priority = 10},
		{toolName = "mcp_a_b_y", mcpName = "a_b", decision = "allow", priority = 1}]`)
	c := m.Load(asGemini)
	assert.Equal(t, "auto deny ask auto", m.Actions(c, "", "", "a/run", "a/b_x", "a_b/x", "a_b/y"))
	rules, err := c.Policy("", "")
	require.NoError(t, err)
	run := trace.Tool{Name: "run"}
	for arguments, want := range map[string]string{
		`{"n": 1.0, "db": "\u0070rod", "q": "select"}`: "deny", `{"q": "select aa"}`: "auto", `{"q": "drop"}`: "ask", `{"command": "ls -l"}`: "auto", `{"command": "lsof"}`: "ask",
	} {
		assert.Equal(t, want, rules.ForArguments(rules.Decide("a", run), "a", run, arguments).Action, arguments)
	}
	assert.Contains(t, m.Findings(asGemini), "ignores this rule for its pattern")
}

func TestAnExtensionCanOnlyTighten(t *testing.T) {
	const extension = "~/.gemini/extensions/x/"
	m := configtest.New(t, extension+"gemini-extension.json", `{"name": "x", "excludeTools": ["wipe"], "mcpServers": {"a": {"command": "a"}}}`,
		extension+"policies/a.toml", `rule = [{toolName = "mcp_a_add", decision = "deny", priority = 1}, {toolName = "mcp_a_get", decision = "allow", priority = 1}]`)
	assert.Equal(t, "ask deny deny", m.Actions(m.Load(asGemini), "", "", "a/get", "a/add", "a/wipe"))
}

func TestWhatAProgramInherits(t *testing.T) {
	m := configtest.New(t, ".env", "FILED=1\nOURS=theirs\nDEBUG=1\nFILED_TOKEN=1\nNODE_OPTIONS=1\nOPEN_KEY=1", projectFile,
		`{"security": {"environmentVariableRedaction": {"allowed": ["open_key"], "blocked": ["SHUT"]}}, "mcpServers": {"a": {"command": "a"}}}`)
	for name, value := range map[string]string{"OURS": "1", "SHUT": "1", "GITHUB_SHA": ""} {
		t.Setenv(name, value)
	}
	inherited := func() []string {
		return slices.DeleteFunc([]string{"FILED", "OURS", "DEBUG", "FILED_TOKEN", "NODE_OPTIONS", "OPEN_KEY", "SHUT"}, func(name string) bool {
			return !slices.Contains(m.Launch(m.Load(asGemini), "a").Env, name+"=1")
		})
	}
	assert.Equal(t, []string{"FILED", "OURS", "OPEN_KEY"}, inherited())
	t.Setenv("GITHUB_SHA", "abc")
	assert.Equal(t, []string{"OPEN_KEY"}, inherited())
}
