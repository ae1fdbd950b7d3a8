package docker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
)

func TestADockerCatalog(t *testing.T) {
	m := configtest.New(t, "catalog.yaml", `registry:
  search: {type: server, image: "mcp/search@sha256:0123", allowHosts: ["a.example:443"]}
  hosted:
    remote: {url: "https://a.example/x", transport_type: sse, headers: {Authorization: "Bearer $HOSTED_KEY $HOME"}}
    secrets: [{name: hosted.key, env: HOSTED_KEY}]
  script: {type: poci}`)
	t.Setenv("HOSTED_KEY", "k3y")
	opts := config.Options{File: "catalog.yaml"}
	c := m.Load(opts)
	search := m.Launch(c, "search")
	assert.Equal(t, []any{"mcp/search@sha256:0123", true}, []any{search.Image, search.Container.Network})
	assert.Equal(t, []string{"sse", "Bearer k3y"}, []string{c.Server("hosted").Transport, m.Launch(c, "hosted").Header.Get("Authorization")})
	assert.Contains(t, m.Findings(opts), "applies allowHosts only with --block-network")
	assert.Contains(t, m.Findings(opts), `"script" has neither an image nor a remote url`)
}

func TestADockerProfile(t *testing.T) {
	m := configtest.New(t, "p.json", `{"version": 1, "id": "p", "servers": [
		{"type": "image", "image": "team/files:1", "tools": ["read"], "config": {"paths": ["/a", "/b"], "level": 3},
		 "snapshot": {"server": {"name": "files", "disableNetwork": true, "command": ["{{files.paths|volume-target|into}}"],
			"volumes": ["{{files.paths|volume|into}}"], "secrets": [{"name": "files.key", "env": "UNSET_HERE"}],
			"env": [{"name": "LEVEL", "value": "l{{files.level}}"}, {"name": "EMPTY", "value": "{{files.absent}}"}]}}},
		{"type": "remote", "endpoint": "https://a.example/mcp", "tools": [], "snapshot": {"server": {"name": "none"}}},
		{"type": "image", "image": "team/bare:2", "tools": null}]}`)
	c := m.Load(config.Options{File: "p.json"})
	l := m.Launch(c, "files")
	assert.Equal(t, []string{"files", "none", "bare"}, c.Names())
	assert.Equal(t, []string{"/a", "/b"}, l.Argv)
	assert.Equal(t, []string{"UNSET_HERE=<UNKNOWN>", "LEVEL=l3"}, l.Declared)
	assert.Equal(t, []any{false, "/b", false}, []any{l.Container.Network, l.Container.Mounts[1].To, l.Container.Mounts[1].Write})
	assert.Equal(t, "auto deny deny auto", m.Actions(c, "", "", "files/read", "files/Read", "none/x", "bare/x"))

	m.Write("p.yaml", "version: 2\nservers: [{image: a/b}, {image: c/b}]")
	m.Refuses(config.Options{File: "p.yaml"}, "version must be 1", `"b" is used twice`)
}

func TestVolumesMountOnlyWhatTheGatewayDoes(t *testing.T) {
	m := configtest.New(t, "p.json", `{"version": 1, "id": "p", "servers": [{"type": "image", "image": "team/x:1", "config": {"paths": ["/a", "/b"]},
		"snapshot": {"server": {"name": "x", "command": ["{{x.paths|first}}", "{{x.paths|last}}", "{{x.absent|first}}"],
			"volumes": ["/home", "{{x.paths}}", "{{x.paths|mount_as:/data}}", "{{x.absent|mount_as:/none}}"]}}}]}`)
	l := m.Launch(m.Load(config.Options{File: "p.json"}), "x")
	assert.Equal(t, []string{"/a", "/b"}, l.Argv)
	require.Len(t, l.Container.Mounts, 1)
	assert.Equal(t, []string{"/a", "/data"}, []string{l.Container.Mounts[0].From, l.Container.Mounts[0].To})
}

func TestExtraHostsReachTheEngine(t *testing.T) {
	m := configtest.New(t, "p.json", `{"version": 1, "id": "p", "servers": [{"type": "image", "image": "team/x:1",
		"snapshot": {"server": {"name": "x", "extraHosts": ["db.example:127.0.0.1"]}}}]}`)
	l := m.Launch(m.Load(config.Options{File: "p.json"}), "x")
	assert.Contains(t, l.Container.Command("team/x:1", stdio.Process{}), "--add-host=db.example:127.0.0.1")
}

func TestAPrefixIsPartOfEachName(t *testing.T) {
	m := configtest.New(t, "catalog.yaml", "registry: {a: {image: a, prefix: first}, b: {image: b}}")
	as := m.Load(config.Options{File: "catalog.yaml"}).Host.Model
	assert.Equal(t, []string{"first__get", "get"}, []string{as.FullName("a", "get"), as.FullName("b", "get")})
}
