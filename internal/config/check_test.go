package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestCheckFindsWhatIsMissing(t *testing.T) {
	m := configtest.New(t, "srv", "", "mcpbench.yaml", `servers:
  fine: {command: ./srv}
  a: {command: no-such-program}
  b: {command: ./srv, workdir: absent}
  c: {command: ./srv, env: {A: "${UNSET_HERE}"}}
  d: {command: node server.js}
  e: {image: "img:1", container: {mounts: [{from: absent, to: /a}]}}
  f: {url: tracker.example}
  idle: {command: no-such-program, enabled: false}
profiles: {small: {allow: [mcp.fine]}}`)
	findings := m.Findings(config.Options{File: "mcpbench.yaml"})
	for _, want := range []string{
		`:3: the command "no-such-program" of "a" was not found`, `:4: the workdir "absent"`, ":5: the variable UNSET_HERE is not set",
		":6: the command of \"d\" was not found [no shell splits it", `:7: the mount "absent"`, ":8: the url",
	} {
		assert.Contains(t, findings, "error mcpbench.yaml"+want)
	}
	assert.Equal(t, 6, strings.Count(findings, "\n"), findings)
	assert.NotContains(t, m.Findings(config.Options{File: "mcpbench.yaml", Profile: "small"}), "error")
}

func TestCheckTellsASecretFromAReference(t *testing.T) {
	m := configtest.New(t)
	t.Setenv("KEY", "a-value-from-outside")
	token := "ghp_" + strings.Repeat("a1B2", 9)
	for entry, secret := range map[string]bool{
		`command: x, env: {API_TOKEN: real-token-here}`:                true,
		`command: x, env: {PLAIN: ` + token + `}`:                      true,
		`command: x, env: {PLAIN: "${KEY:-` + token + `}"}`:            true,
		`command: x, args: [--password, hunter2hunter2]`:               true,
		`command: x, args: ["postgres://me:hunter2@db/x"]`:             true,
		`url: "https://a.example/?api_key=abc123def456"`:               true,
		`url: "https://a.example", headers: {X-Api-Key: abc123def456}`: true,

		`command: x, env: {API_TOKEN: "${KEY}", USE_AUTH: "false", MAX_TOKENS: "100000000"}`:  false,
		`command: x, env: {GOOGLE_APPLICATION_CREDENTIALS: ./keys/service.json}`:              false,
		`command: x, args: [--token, "${KEY}", next, "postgres://me:${KEY}@db/x"]`:            false,
		`command: x, args: [--header, "Authorization: Bearer ${KEY}", "--api-key=${KEY}"]`:    false,
		`url: "https://a.example/?api_key=${KEY}", headers: {Authorization: "Bearer ${KEY}"}`: false,
	} {
		m.Write("mcpbench.yaml", "servers: {a: {"+entry+"}}")
		assert.Equal(t, secret, strings.Contains(m.Findings(config.Options{}), "holds a secret"), entry)
	}
}

func TestSecretsAndPersonalPathsCountOnlyInProjectFiles(t *testing.T) {
	const entry = "{command: x, args: [/Users/ann/src], env: {API_TOKEN: real-token-here}}"
	m := configtest.New(t, configtest.UserFile, "servers: {a: "+entry+"}")
	assert.NotRegexp(t, "error.*secret|personal", m.Findings(config.Options{}))
	m.Write("mcpbench.yaml", "servers: {b: "+entry+"}")
	assert.Regexp(t, `(?s)error mcpbench.yaml:1: API_TOKEN of "b" holds a secret.*"b" has a personal path`, m.Findings(config.Options{}))
}

func TestCheckNamesTheSecretsThatAChildWouldInherit(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"a": {"command": "x", "env": {"K": "${ASKED_TOKEN}"}}}}`, "ours.yaml", "import: [.mcp.json]")
	t.Setenv("ASKED_TOKEN", "asked-for-123")
	t.Setenv("STRAY_API_KEY", "stray-value-123")
	findings := m.Findings(config.Options{})
	assert.Regexp(t, "would inherit secrets.*STRAY_API_KEY", findings)
	assert.NotRegexp(t, "ASKED_TOKEN|stray-value", findings)
	assert.NotContains(t, m.Findings(config.Options{File: "ours.yaml"}), "inherit")
}

func TestCheckFindsTheToolsThatASkillCannotHave(t *testing.T) {
	m := configtest.New(t,
		"mcpbench.yaml", "servers: {docs: {fake: d}, wiki: {fake: w}}\nprofiles: {review: {allow: [mcp.docs.search]}}",
		".claude/skills/a/SKILL.md", "---\ndescription: Use when: asked\nallowed-tools: Bash(git add *), mcp__docs__search mcp__docs__rm\n---\nmcp__docs__prose",
		".agents/skills/b/SKILL.md", "---\nallowed-tools:\n  - mcp__docs__*\n  - \"mcp__wiki\"\n  - mcp.gone.x\nname: mcp__docs__name\n---\n")
	findings := m.Findings(config.Options{Profile: "review"})
	assert.Contains(t, findings, `.claude/skills/a/SKILL.md:3: the skill names mcp__docs__rm, which the profile "review" does not offer [profile review`)
	assert.Contains(t, findings, "b/SKILL.md:4: the skill names mcp__wiki,")
	assert.Contains(t, findings, `there is no server "gone"`)
	assert.Equal(t, 3, strings.Count(findings, "\n"), findings)
}

func TestCheckFindsServersThatAHostNamesAlike(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a-b: {fake: x}, a_b: {fake: x}}")
	assert.Empty(t, m.Findings(config.Options{}))
	assert.Contains(t, m.Findings(config.Options{Host: "codex"}), "mcp.a-b.* and mcp.a_b.* get the same name in codex")
}

func TestCheckDoesNotPassAnEmptyFileInSilence(t *testing.T) {
	assert.Contains(t, configtest.New(t, "mcpbench.yaml", "").Findings(config.Options{}), "declares no server")
}

func TestCheckFindsASandboxThatCannotStart(t *testing.T) {
	m := configtest.New(t, "run", "", "mcpbench.yaml", "servers:\n  a: {command: ./run, confine: {read: [.], write: [./gone]}}\n  b: {image: x}")
	t.Setenv("PATH", m.Dir)
	findings := m.Findings(config.Options{})
	assert.Contains(t, findings, `error mcpbench.yaml:2: the path "./gone" that "a" is confined to does not exist`)
	assert.Contains(t, findings, "error mcpbench.yaml:3: an image needs docker or podman")
}

func TestAPathOnAnotherDriveIsPersonal(t *testing.T) {
	m := configtest.New(t)
	for arg, personal := range map[string]bool{
		"E:/projects/index.js": true, `--root=d:\data`: true, `C:\Windows\cmd.exe`: false, "s3://bucket/x": false, "data:/data": false,
	} {
		m.Write("mcpbench.yaml", "servers: {a: {command: x, args: ['"+arg+"']}}")
		assert.Equal(t, personal, strings.Contains(m.Findings(config.Options{}), "personal path"), arg)
	}
}

func TestASkillIsCheckedForSecretsAndPersonalPaths(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	m := configtest.New(t, "mcpbench.yaml", "servers: {}",
		"skills/a/SKILL.md", "Run `/Users/me/bin/sync`.\nLog in with "+token+".\nOr export GITHUB_TOKEN=$GITHUB_TOKEN, and see docs/home/x.\n")
	findings := m.Findings(config.Options{})
	assert.Contains(t, findings, "SKILL.md:1: the skill has a personal path")
	assert.Contains(t, findings, "SKILL.md:2: the skill holds what looks like a secret")
	assert.NotContains(t, findings, "SKILL.md:3")
	assert.NotContains(t, findings, token)
}
