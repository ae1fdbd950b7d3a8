package lock

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const sample = "testdata/format1.lock"

func readSample(t testing.TB) string {
	text, err := os.ReadFile(sample)
	require.NoError(t, err)
	return string(text)
}

func TestTheSampleOfFormat1ReadsAndWritesBackWhole(t *testing.T) {
	l, err := Load(sample)
	require.NoError(t, err)
	assert.Equal(t, readSample(t), l.Text())
	assert.JSONEq(t, `{"name":"close","inputSchema":{"type":"object","properties":{}}}`, string(l.Setups[2].Server("tracker").tool("close").Definition))
}

func TestTheSampleWithEveryOptionalKeyReadsAndWritesBackWhole(t *testing.T) {
	const sample = "testdata/format1-optional.lock"
	l, err := Load(sample)
	require.NoError(t, err)
	text, err := os.ReadFile(sample)
	require.NoError(t, err)
	assert.Equal(t, string(text), l.Text())
}

func TestABadLockIsRefusedWithItsLine(t *testing.T) {
	good := readSample(t)
	for want, text := range map[string]string{
		"l:1: this is not a lock":             "servers: {}",
		"l:3: this mcpbench reads version 1":  strings.Replace(good, "version: 1", "version: 2\nnew: key", 1),
		"l:3: the lock has a merge conflict":  strings.Replace(good, "version: 1\n", "<<<<<<< HEAD\nversion: 1\n", 1),
		`there is no host "codx"`:             strings.Replace(good, "host: codex", "host: codx", 1),
		`tool_lists has no "gone"`:            strings.Replace(good, "tool_list: wiki", "tool_list: gone", 1),
		`expected hides, asks or runs, found`: strings.Replace(good, ": asks", ": maybe", 1),
		"the setup lacks the profile default": strings.Replace(good, "default:", "other:", 1),
		`the key "start_timeout" is missing`:  strings.Replace(good, "        start_timeout: 30s\n", "", 1),
	} {
		assert.ErrorContains(t, At("l").parse("l", text), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(readSample(f))
	f.Fuzz(func(t *testing.T, text string) {
		l, again := At("l"), At("l")
		if l.parse("l", text) != nil {
			return
		}
		if again.parse("l", l.Text()) == nil {
			assert.Len(t, again.Setups, len(l.Setups))
		}
	})
}

func locked(t *testing.T, m *configtest.Machine) *Lock {
	l, _, err := At(filepath.Join(m.Dir, "mcpbench.lock")).Update(t.Context(), ListOptions{Trusted: func(string) bool { return true }})
	require.NoError(t, err)
	require.Empty(t, l.Unlisted())
	return l
}

func TestAnyDefinitionSurvivesTheFile(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {s: {fake: s.yaml}}", "s.yaml", "tools: []")
	l := locked(t, m)
	redactor, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	value := rapid.OneOf(
		rapid.Map(rapid.String(), wire.Quote), rapid.Map(rapid.StringMatching(`[ -~\n\t]{0,20}`), wire.Quote),
		rapid.SampledFrom([]string{"1.0", "9007199254740993", "1e400", "null", "[]", "{}", `"\ud800"`, `{"a":1,"a":2}`, `{"<<":{"b":1}}`,
			strings.Repeat("[", 197) + strings.Repeat("]", 197), `{"` + strings.Repeat("k", 2000) + `":[1]}`}))
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.StringMatching(`[ -~é]{1,8}`).Draw(rt, "name")
		definition := wire.Object("description", value.Draw(rt, "description"), "name", wire.Quote(name), "inputSchema", value.Draw(rt, "schema"))
		server := l.Setups[0].Server("s")
		server.Catalog = l.cleaner(l.Setups[0].config.Server("s"), redactor).catalog(&trace.Catalog{Tools: []trace.Tool{{Name: name, Definition: []byte(definition)}}}, &Server{})
		l.Setups[0].decide(l)
		again := At(l.Path)
		require.NoError(rt, again.parse("l", l.Text()))
		require.Equal(rt, string(server.Catalog.Tools[0].Definition), string(again.Setups[0].Server("s").tool(name).Definition))
		require.Empty(rt, again.Compare(l))
	})
}

func TestALockHoldsNothingOfItsMachine(t *testing.T) {
	const token = "s3cr3t-T0ken-of-0ne-user"
	m := configtest.New(t, "mcpbench.yaml", `servers: {s: {command: a, env: {TENANT: "${TENANT}", API_KEY: "${KEY}", STAGE: "${STAGE:-production}"}}}`)
	t.Setenv("TENANT", "acme-staging")
	t.Setenv("KEY", token)
	cfg := m.Load(config.Options{File: "mcpbench.yaml"})
	redactor, err := redact.New(redact.Rules{}, m.Launch(cfg, "s").Known)
	require.NoError(t, err)
	said := "Reads " + m.Dir + "/docs and " + m.Home + "/notes for acme-staging with " + token + " in production"
	c := At(filepath.Join(m.Dir, "mcpbench.lock")).cleaner(cfg.Server("s"), redactor).catalog(&trace.Catalog{
		Instructions: said, Tools: []trace.Tool{{Name: "a", Definition: []byte(wire.Object("name", `"a"`, "description", wire.Quote(said), "inputSchema", `{"properties":{"acme-staging":{}}}`))}},
	}, &Server{})
	const want = "Reads ${PROJECT}/docs and ${HOME}/notes for ${TENANT} with REDACTED-000000000000 in production"
	assert.Equal(t, want, c.Instructions)
	assert.Equal(t, want, c.Tools[0].Get("description").Str)
	assert.NotContains(t, string(c.Tools[0].Definition), "acme")
}

func TestAHostsEntryForServeHasTheToolsOfItsProfile(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {s: {fake: s.yaml}}\nprofiles: {small: {allow: [mcp.s.a]}}", "s.yaml", "tools: [{name: a}, {name: b}]",
		".mcp.json", `{"mcpServers": {"all": {"command": "mcpbench", "args": ["serve", "--profile", "small"]}}}`)
	tools := locked(t, m).Setups[0].Server("all").tools()
	require.Len(t, tools, 1)
	assert.Equal(t, "s__a", tools[0].Get("name").Str)
}

func TestRulesForServersThatTheProjectDoesNotDeclareAreLockedToo(t *testing.T) {
	m := configtest.New(t, ".claude/settings.json", `{"permissions": {"deny": ["mcp__github__delete*"]}}`)
	l := locked(t, m)
	assert.Empty(t, l.Compare(l.Survey()))
	for _, looser := range []string{`{}`, `{"permissions": {"deny": ["mcp__github__delete*"], "allow": ["mcp__mail"]}}`} {
		m.Write(".claude/settings.json", looser)
		assert.Len(t, Failing(l.Compare(l.Survey())), 1, looser)
	}
}
