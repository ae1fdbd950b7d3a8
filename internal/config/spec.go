package config

import (
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/sandbox"
)

// A Spec is a mcpbench.yaml as written. Its relative paths resolve against the
// file that holds them.
type Spec struct {
	Import      []Text                `key:"import" help:"Host files to take servers from, such as .mcp.json."`
	Servers     doc.Map[ServerSpec]   `key:"servers" help:"The servers, by name."`
	Credentials doc.Map[Credentials]  `key:"credentials" help:"Credentials for servers, by name. Only the user's and the organisation's files may hold them."`
	Policy      policy.Rules          `key:"policy" help:"Which tools are offered, and what a call needs."`
	Profiles    doc.Map[policy.Rules] `key:"profiles" help:"Named rules that narrow the policy, chosen with --profile."`
	Agents      doc.Map[policy.Rules] `key:"agents" help:"Named rules that narrow the profile, chosen with --agent."`
	Redact      redact.Rules          `key:"redact" help:"What counts as a secret, beside the built-in rules."`
	Model       *Model                `key:"model" help:"The language model that performs a scenario's task."`
	Store       Store                 `key:"store" help:"What the store of recorded sessions keeps."`
}

// A ServerSpec is an entry of servers.
type ServerSpec struct {
	Command Text          `key:"command" help:"The program to start, which speaks MCP on stdio or, with a url, serves it there."`
	Args    []Text        `key:"args" help:"The program's arguments. No shell is involved."`
	Workdir Text          `key:"workdir" help:"The program's folder. The default is this file's."`
	Env     doc.Map[Text] `key:"env" help:"Variables for the program, which inherits only a basic few."`

	Confine   *sandbox.Confine   `key:"confine" help:"The only folders that the program may use."`
	Image     Text               `key:"image" help:"A container image to run. The command and args, if any, apply inside it."`
	Container *sandbox.Container `key:"container" help:"What the image's container may do, beyond the strict defaults."`

	URL       Text          `key:"url" help:"The endpoint of a remote server."`
	Headers   doc.Map[Text] `key:"headers" help:"Headers for every request to the url."`
	Auth      *Auth         `key:"auth" help:"How to get an OAuth token for the url."`
	Transport Text          `key:"transport" enum:"stdio,http,sse" help:"How the server is reached. The default is http for a url, and otherwise stdio."`

	Replay Text `key:"replay" help:"A fixture to replay in place of a live server."`
	Fake   Text `key:"fake" help:"A declared server to run in place of a live one."`

	Enabled        doc.At[bool]          `key:"enabled" help:"False turns the server off, and needs no other key. The default is true."`
	Required       doc.At[bool]          `key:"required" help:"If this server cannot start, nothing starts."`
	StartTimeout   doc.At[time.Duration] `key:"start_timeout" help:"The time allowed to start and list tools. The default is 30s."`
	CallTimeout    doc.At[time.Duration] `key:"call_timeout" help:"The time allowed for one call. The default is 60s."`
	RestartBackoff doc.At[time.Duration] `key:"restart_backoff" help:"The wait before the first restart. The default is 1s."`
}

// Credentials are what the user or the organisation adds to a server that
// another file declares.
type Credentials struct {
	URL     Text          `key:"url" help:"The only endpoint that may get the headers, or the auth."`
	Env     doc.Map[Text] `key:"env" help:"Variables for a program."`
	Headers doc.Map[Text] `key:"headers" help:"Headers for a remote server."`
	Auth    *Auth         `key:"auth" help:"How to get an OAuth token for a remote server."`
}

// reachKeys returns the keys that say how the server is reached.
func (s *ServerSpec) reachKeys() (keys []string) {
	for i, way := range []Text{s.Image, s.Command, s.URL, s.Replay, s.Fake} {
		if key := [...]string{"image", "command", "url", "replay", "fake"}[i]; way.Set() && (key != "command" || !s.Image.Set()) {
			keys = append(keys, key)
		}
	}
	return keys
}

// check reports the mistakes that decoding cannot see. An entry that only
// adjusts a server declared elsewhere need not say how it is reached.
func (s *ServerSpec) check(name string, pos diag.Pos, adjusts bool) (bad []*diag.Diagnostic) {
	ways := s.reachKeys()
	switch {
	case name == "":
		bad = append(bad, pos.Errorf("a server needs a name"))
	case len(ways) > 1 && !slices.Equal(ways, []string{"command", "url"}):
		bad = append(bad, pos.Errorf("the server %q has both %s and %s", name, ways[0], ways[1]).Hintf("keep one of them"))
	case len(ways) == 0 && !adjusts && (s.Enabled.V || !s.Enabled.Set()):
		bad = append(bad, pos.Errorf("the server %q does not say how it is reached", name).
			Hintf("give it one of command, url, image, replay or fake"))
	}
	needs := func(misplaced bool, key, other string) {
		if misplaced {
			bad = append(bad, pos.Errorf("the server %q has %s without %s", name, key, other))
		}
	}
	program := s.Command.Set() || s.Image.Set()
	needs(s.Confine != nil && (!s.Command.Set() || s.Image.Set()), "confine", "a command of this machine")
	needs(s.Container != nil && !s.Image.Set(), "container", "an image")
	needs(len(s.Args) > 0 && !program, "args", "a command")
	needs(len(s.Env) > 0 && !program, "env", "a command")
	needs(s.Workdir.Set() && (!s.Command.Set() || s.Image.Set()), "a workdir", "a command of this machine")
	needs(len(s.Headers) > 0 && !s.URL.Set(), "headers", "a url")
	needs(s.Auth != nil && !s.URL.Set(), "auth", "a url")
	needs(s.Transport.Set() && s.Transport.V != Stdio && program && !s.URL.Set(), "transport "+s.Transport.V, "a url")
	needs(s.Transport.V == Stdio && s.URL.Set(), "transport stdio", "a command that has no url")
	for _, way := range []Text{s.Image, s.Command, s.URL, s.Replay, s.Fake} {
		if way.Set() && way.V == "" {
			bad = append(bad, way.Pos.Errorf("the server %q has an empty value here", name))
		}
	}
	for _, limit := range []doc.At[time.Duration]{s.StartTimeout, s.CallTimeout, s.RestartBackoff} {
		if limit.Set() && limit.V == 0 {
			bad = append(bad, limit.Pos.Errorf("the time must be above zero").Hintf("leave the key out for the default"))
		}
	}
	return bad
}

// applyReach makes the entry the way in which the server is reached.
func (s *ServerSpec) applyReach(server *Server, dir string) {
	server.Replay, server.Fake = absolute(dir, s.Replay.V), absolute(dir, s.Fake.V)
	server.Reach = Reach{
		Command: s.Command, Args: s.Args, Workdir: s.Workdir, Env: Variables(s.Env),
		Image: s.Image, URL: s.URL, Headers: Variables(s.Headers), Auth: s.Auth.variables(),
		BaseDir: dir, Resolve: resolveOwn, ownFormat: true,
	}
	server.Confine, server.Container = s.Confine, s.Container
	server.recordSetting("replay", s.Replay.V, s.Replay.Pos)
	server.recordSetting("fake", s.Fake.V, s.Fake.Pos)
	switch {
	case s.Transport.Set():
		server.Transport = s.Transport.V
	case s.URL.Set():
		server.Transport = HTTP
	case s.Command.Set() || s.Image.Set() || server.Transport == "":
		server.Transport = Stdio
	}
}

// applySettings applies what the entry says beside how the server is reached.
func (s *ServerSpec) applySettings(server *Server) {
	if s.Enabled.Set() && s.Enabled.V {
		server.enable()
	} else if s.Enabled.Set() {
		server.disable(s.Enabled.Pos, "enabled is false")
	}
	server.setRequired(s.Required)
	server.setTimes(s.StartTimeout, s.CallTimeout, s.RestartBackoff)
}
