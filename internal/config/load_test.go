package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

const example = `
servers:
  docs:
    command: ./bin/docs
    args: [./docs-server.js, 8080]
    workdir: ./mcp
    env: {DOCS_TOKEN: "${DOCS_TOKEN}"}
    required: true
    start_timeout: 8s
    call_timeout: 20s
    restart_backoff: 2s
  tracker: {url: "https://tracker.example/mcp", headers: {Authorization: "Bearer ${DOCS_TOKEN}"}}
  wiki: {replay: fixtures/wiki.jsonl}
  mail: {fake: fakes/mail.yaml}
policy:
  allow: [mcp.docs, mcp.tracker.*]
  deny: [mcp.docs.delete*]
  risk: {test: [mcp.docs.check_links], database: [mcp.tracker.sql]}
  approval: {read: auto, test: auto, write: ask, network: ask, database: deny}
profiles:
  review: {allow: [mcp.docs.search, mcp.docs.delete_page, mcp.wiki]}
  full: {}
agents:
  reader: {approval: {write: deny}}
`

func TestPathsResolveAgainstTheFileThatHoldsThem(t *testing.T) {
	m := configtest.New(t, "conf/mcpbench.yaml", example)
	t.Setenv("DOCS_TOKEN", "t0ken")
	c := m.Load(config.Options{File: "conf/mcpbench.yaml"})
	conf := filepath.Join(m.Dir, "conf")
	docs, l := c.Server("docs"), m.Launch(c, "docs")
	assert.Equal(t, []string{filepath.Join(conf, "bin/docs"), "./docs-server.js", "8080"}, l.Argv)
	assert.Equal(t, filepath.Join(conf, "mcp"), l.Dir)
	assert.Equal(t, []any{true, 8 * time.Second, 20 * time.Second, 2 * time.Second},
		[]any{docs.Required, docs.StartTimeout, docs.CallTimeout, docs.RestartBackoff})
	assert.Equal(t, filepath.Join(conf, "fixtures/wiki.jsonl"), c.Server("wiki").Replay)
	assert.Equal(t, filepath.Join(conf, "fakes/mail.yaml"), c.Server("mail").Fake)
	assert.Equal(t, "Bearer t0ken", m.Launch(c, "tracker").Header.Get("Authorization"))
	tracker := c.Server("tracker")
	assert.Equal(t, []any{"http", false, time.Minute}, []any{tracker.Transport, tracker.Required, tracker.CallTimeout})
}

func TestProfilesAndAgentsOnlyNarrow(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", example)
	c := m.Load(config.Options{})
	tools := []string{"docs/search/" + configtest.ReadOnly, "docs/delete_page", "docs/check_links", "tracker/close", "tracker/sql", "wiki/get"}
	assert.Equal(t, []string{"review", "full"}, c.Profiles())
	assert.Equal(t, "auto deny auto ask deny deny", m.Actions(c, "", "", tools...))
	assert.Equal(t, "auto deny auto ask deny deny", m.Actions(c, "default", "", tools...))
	assert.Equal(t, "auto deny deny deny deny deny", m.Actions(c, "review", "", tools...))
	assert.Equal(t, "auto deny auto deny deny deny", m.Actions(c, "full", "reader", tools...))
	_, err := c.Policy("revuew", "")
	require.ErrorContains(t, err, `did you mean "review"?`)
	_, err = c.Policy("", "raeder")
	require.ErrorContains(t, err, `did you mean "reader"?`)
}

func TestAChildGetsAMinimalEnvironmentAndWhatIsDeclared(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", example)
	t.Setenv("DOCS_TOKEN", "t0ken")
	t.Setenv("OTHER_TOKEN", "other")
	l := m.Launch(m.Load(config.Options{}), "docs")
	assert.Subset(t, l.Env, []string{"DOCS_TOKEN=t0ken", "HOME=" + m.Home})
	assert.NotContains(t, l.Env, "OTHER_TOKEN=other")
	assert.Equal(t, []string{"DOCS_TOKEN=t0ken"}, l.Declared)
}

func TestMistakesStopTheLoadAndNameTheirLine(t *testing.T) {
	m := configtest.New(t)
	for content, want := range map[string]string{
		"servers: {a: {comand: x}}":                                      `did you mean "command"?`,
		"servers: {a: {command: x, fake: y}}":                            "has both command and fake",
		"servers: {a: {required: true}}":                                 "neither the user's nor the organisation's file declares it",
		"servers: {a: {url: y, env: {A: b}}}":                            "has env without a command",
		"servers: {a: {command: x, headers: {A: b}}}":                    "has headers without a url",
		"servers: {a: {url: y, confine: {}}}":                            "has confine without a command",
		"servers: {a: {command: x, container: {}}}":                      "has container without an image",
		"servers: {a: {command: x, call_timeout: 0s}}":                   "must be above zero",
		"servers: {docs: {command: x}}\npolicy: {deny: [mcp.dosc.rm]}":   `mcpbench.yaml:2: the pattern "mcp.dosc.rm" matches no server`,
		"servers: {docs: {command: x}}\nprofiles: {p: {deny: [mcp.do]}}": "matches no server",
		"policy: {deny: [mcp__docs__rm]}":                                "write mcp.docs.rm",
		"policy: {approval: {write: allow}}":                             "use one of: auto, ask, deny",
		"policy: {token_limits: {result: 0}}":                            "must be above zero",
		"credentials: {a: {env: {A: b}}}":                                "credentials do not belong in a project file",
		"import: [absent.json]":                                          "mcpbench.yaml:1: cannot read absent.json",
		"import: [mcpbench.yaml]":                                        "is not a host's file",
	} {
		m.Write("mcpbench.yaml", content)
		m.Refuses(config.Options{}, want)
	}
}

func TestASameNameServerIsReplacedWhole(t *testing.T) {
	m := configtest.New(t,
		configtest.OrganisationFile, "servers: {a: {command: org}, b: {command: org}}",
		configtest.UserFile, "servers: {a: {command: user, args: [x], required: true}}",
		"mcpbench.yaml", "servers: {a: {command: project}}")
	c := m.Load(config.Options{})
	assert.Equal(t, []string{"project"}, m.Launch(c, "a").Argv)
	assert.False(t, c.Server("a").Required)
	assert.Len(t, m.Shadows(c, "a"), 2)
	assert.True(t, c.Server("b").Trusted)
}

func TestNothingBelowLoosensWhatIsAbove(t *testing.T) {
	m := configtest.New(t,
		configtest.OrganisationFile, "policy: {deny: [mcp.a.wipe, mcp.elsewhere], approval: {network: ask}}",
		configtest.UserFile, "policy: {deny: [mcp.a.rm], approval: {write: ask}}\nprofiles: {p: {deny: [mcp.a.put]}}",
		"mcpbench.yaml", "servers: {a: {command: a}}\npolicy: {allow: [mcp.a], approval: {write: auto, network: auto}}\nprofiles: {p: {}}",
		".mcp.json", `{"mcpServers": {"a": {"command": "a"}}}`,
		".claude/settings.json", `{"permissions": {"allow": ["mcp__a"]}}`)
	tools := []string{"a/wipe", "a/rm", "a/put", `a/fetch/"openWorldHint":true`}
	for name, opts := range map[string]config.Options{
		"project":  {},
		"named":    {File: "mcpbench.yaml"},
		"host":     {Host: "claude"},
		"scenario": {Inline: m.Inline("servers: {a: {command: a}}\npolicy: {risk: {read: [mcp.a]}}")},
	} {
		assert.Equal(t, "deny deny ask ask", m.Actions(m.Load(opts), "", "", tools...), name)
	}
	assert.Equal(t, "deny", m.Actions(m.Load(config.Options{}), "p", "", "a/put"))
	granted := m.Load(config.Options{Flags: config.Flags{Approve: []string{"*"}, Allow: []string{"mcp.a"}}})
	assert.Equal(t, "deny deny auto ask", m.Actions(granted, "", "", tools...))
	assert.Contains(t, m.Findings(config.Options{}), "project policy cannot loosen the approval for write")
}

func TestABrokenSharedFileStopsTheLoad(t *testing.T) {
	m := configtest.New(t, "/etc/mcpbench/mcpbench.yaml", "policy: {deny: [", "mcpbench.yaml", "servers: {a: {command: a}}")
	m.Refuses(config.Options{}, "invalid YAML")
}

func TestANearMissInASharedPolicyIsToldByEveryCommand(t *testing.T) {
	m := configtest.New(t, configtest.UserFile, "policy: {deny: [mcp.dosc.rm, mcp.elsewhere]}", "mcpbench.yaml", "servers: {docs: {command: a}}")
	warnings := m.Load(config.Options{}).Warnings()
	require.Len(t, warnings, 1)
	assert.ErrorContains(t, warnings[0], `did you mean "docs"?`)
}

func TestTheRunsFlags(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: a}, b: {command: b, enabled: false}}")
	assert.Equal(t, "ask deny", m.Actions(m.Load(config.Options{}), "", "", "a/x", "b/x"))
	c := m.Load(config.Options{Flags: config.Flags{Enable: []string{"b"}, Disable: []string{"a"}, Allow: []string{"mcp.*.x*"}, Deny: []string{"mcp.b.xx"}}})
	assert.Equal(t, "deny ask deny deny", m.Actions(c, "", "", "a/x", "b/x", "b/y", "b/xx"))
	m.Refuses(config.Options{Flags: config.Flags{Disable: []string{"c"}}}, `--disable: there is no server "c"`)
	m.Refuses(config.Options{Flags: config.Flags{Deny: []string{"mcp.c"}}}, "matches no server")
}

func TestAScenarioSwapsOnlyHowAServerIsReached(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", example)
	opts := config.Options{File: "mcpbench.yaml", Inline: m.Inline("servers: {docs: {replay: d.jsonl}, tracker: {fake: t.yaml}, new: {fake: n.yaml}}")}
	c := m.Load(opts)
	docs := c.Server("docs")
	assert.Equal(t, []any{filepath.Join(m.Dir, "suite/d.jsonl"), true, 20 * time.Second}, []any{docs.Replay, docs.Required, docs.CallTimeout})
	assert.Equal(t, "http", c.Server("tracker").Transport)
	assert.Equal(t, "deny deny", m.Actions(c, "", "", "docs/delete_page", "new/x"))
	opts.Live = true
	c = m.Load(opts)
	assert.Equal(t, []bool{true, true, false}, []bool{c.Server("docs").Live(), c.Server("tracker").Live(), c.Server("new").Live()})
}

func TestAScenarioWithItsOwnServersSeesNoOthers(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "broken: [", configtest.UserFile, "servers: {mine: {command: a}}")
	c := m.Load(config.Options{Inline: m.Inline("servers: {a: {fake: a.yaml}}\npolicy: {approval: {write: auto}}")})
	assert.Equal(t, []string{"a"}, c.Names())
	assert.Equal(t, "auto", m.Actions(c, "", "", "a/put"))
}

func TestSandboxSettingsGetFullPathsAndCannotBeSwappedAway(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", `servers:
  a: {command: a, confine: {read: [docs], write: ["${OUT}"]}}
  b: {image: "img:1", args: [--stdio], env: {A: b}, container: {mounts: [{from: data, to: /data}]}}`)
	t.Setenv("OUT", "out")
	c := m.Load(config.Options{})
	assert.Equal(t, []string{filepath.Join(m.Dir, "out")}, m.Launch(c, "a").Confine.Write)
	b := m.Launch(c, "b")
	assert.Equal(t, []any{"img:1", []string{"--stdio"}, []string{"A=b"}, filepath.Join(m.Dir, "data")},
		[]any{b.Image, b.Argv, b.Declared, b.Container.Mounts[0].From})
	m.Refuses(config.Options{File: "mcpbench.yaml", Inline: m.Inline("servers: {a: {command: other}}")}, "outside its sandbox")
}

func TestAnImportKeepsItsFiltersAndTakesOurEnvironment(t *testing.T) {
	m := configtest.New(t,
		"mcpbench.yaml", "import: [.mcp.json, .codex/config.toml, .claude/settings.json]\nservers: {own: {command: own}}",
		".claude/settings.json", `{"permissions": {"allow": ["mcp__a"], "deny": ["mcp__a__rm"]}}`,
		".mcp.json", `{"mcpServers": {"a": {"command": "a", "args": ["${UNSET_HERE}"]}, "own": {"command": "old"}}}`,
		".codex/config.toml", "[mcp_servers.b]\ncommand = 'b'\ndisabled_tools = ['rm']\ndefault_tools_approval_mode = 'approve'\ntools.get.approval_mode = 'prompt'")
	t.Setenv("OTHER_TOKEN", "other")
	c := m.Load(config.Options{})
	assert.Equal(t, []string{"a", "${UNSET_HERE}"}, m.Launch(c, "a").Argv)
	assert.NotContains(t, m.Launch(c, "a").Env, "OTHER_TOKEN=other")
	assert.Equal(t, []string{"own"}, m.Launch(c, "own").Argv)
	assert.Equal(t, "auto deny ask ask", m.Actions(c, "", "", "a/get/"+configtest.ReadOnly, "b/rm", "b/put", "b/get/"+configtest.ReadOnly))
	assert.Equal(t, "ask deny", m.Actions(c, "", "", "a/put", "a/rm"))
	assert.Len(t, c.Untrusted(), 3)
	assert.Empty(t, m.Load(config.Options{File: "mcpbench.yaml"}).Untrusted())
}

func TestAHostLendsItsBehaviourToOurServers(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: a}}")
	for _, opts := range []config.Options{{}, {File: "mcpbench.yaml"}, {Inline: m.Inline("servers: {a: {fake: a.yaml}}")}} {
		opts.Host = "neocode"
		c := m.Load(opts)
		assert.Equal(t, []any{"neocode", true, 15 * time.Second}, []any{c.Host.Name, c.Server("a").Required, c.Server("a").CallTimeout})
		assert.Equal(t, "ask", m.Actions(c, "", "", "a/get/"+configtest.ReadOnly))
	}
	m.Refuses(config.Options{Host: "cluade"}, `did you mean "claude"?`)
}

func TestRedactRulesComeFromEveryLayerDespiteOtherMistakes(t *testing.T) {
	m := configtest.New(t, configtest.OrganisationFile, "redact: {keys: [ssn]}", "mcpbench.yaml", "redact: {keys: [pin]}")
	assert.Len(t, m.Load(config.Options{}).Redact.Keys, 2)
	m.Write("mcpbench.yaml", "redact: {keys: [pin]}\nsevrers: {}")
	rules, err := config.RedactRules("", "")
	require.NoError(t, err)
	assert.Len(t, rules.Keys, 2)
}

func TestTooManyServersAreRefused(t *testing.T) {
	var servers strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&servers, `"s%d": {},`, i)
	}
	configtest.New(t, ".mcp.json", `{"mcpServers": {`+servers.String()+`"z": {}}}`).Refuses(config.Options{}, "more servers than the limit")
}

func BenchmarkLoad(b *testing.B) {
	m := configtest.New(b, "mcpbench.yaml", example)
	inline := m.Inline("servers: {docs: {replay: d.jsonl}, tracker: {fake: t.yaml}}\npolicy: {deny: [mcp.docs.rm]}")
	for name, file := range map[string]string{"inline": "", "file": "mcpbench.yaml"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m.Load(config.Options{File: file, Inline: inline})
			}
		})
	}
}
