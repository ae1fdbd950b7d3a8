package codex

import (
	"cmp"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// entryFields are the keys of a server.
type entryFields struct {
	Command config.Text          `key:"command"`
	Args    []config.Text        `key:"args"`
	Env     doc.Map[config.Text] `key:"env"`
	EnvVars []*doc.Node          `key:"env_vars"`
	Cwd     config.Text          `key:"cwd"`

	URL           config.Text          `key:"url"`
	BearerFrom    config.Text          `key:"bearer_token_env_var"`
	Headers       doc.Map[config.Text] `key:"http_headers"`
	HeadersFrom   doc.Map[config.Text] `key:"env_http_headers"`
	HeadersHelper *doc.Node            `key:"http_headers_helper"`
	Bearer        *doc.Node            `key:"bearer_token"`

	Enabled       doc.At[bool]          `key:"enabled"`
	Required      doc.At[bool]          `key:"required"`
	StartSeconds  doc.At[float64]       `key:"startup_timeout_sec"`
	StartMillis   doc.At[float64]       `key:"startup_timeout_ms"`
	CallSeconds   doc.At[float64]       `key:"tool_timeout_sec"`
	EnabledTools  doc.At[[]config.Text] `key:"enabled_tools"`
	DisabledTools []config.Text         `key:"disabled_tools"`
	Approval      config.Text           `key:"default_tools_approval_mode" enum:"auto,prompt,writes,approve"`
	Tools         doc.Map[*doc.Node]    `key:"tools"`
}

// otherKeys are known to Codex, and of no effect here.
var otherKeys = []string{
	"auth", "scopes", "oauth", "oauth_resource", "supports_parallel_tool_calls", "omit_tools_from", "environment_id", "name",
}

var entryKinds = map[string]doc.Kind{
	"command": doc.String, "url": doc.String, "cwd": doc.String,
	"args": doc.List, "enabled_tools": doc.List, "disabled_tools": doc.List,
	"env": doc.Object, "http_headers": doc.Object, "env_http_headers": doc.Object,
}

func fill(r *config.Reader, e *config.ServerEntry, n *doc.Node) {
	var in entryFields
	bad := doc.RequireText(n, entryKinds)
	if bad == nil {
		bad = diag.First(r.Decode(n, &in, otherKeys...))
	}
	if bad == nil {
		bad = in.check(r, e, n)
	}
	if bad != nil {
		bad.Message = "Codex rejects its whole configuration: " + bad.Message
		r.Reject(bad)
		e.Forbid(bad.Pos, "Codex rejects it")
		return
	}
	e.Command, e.Args, e.Workdir = in.Command, in.Args, in.Cwd
	for _, item := range in.EnvVars {
		name := cmp.Or(item.Get("name"), item).Text
		e.Env = append(e.Env, config.Variable{Name: name, Value: config.Text{Pos: item.Pos}, From: name, Optional: true})
	}
	e.Env = append(e.Env, config.Variables(in.Env)...)
	if in.URL.Set() {
		e.Transport, e.URL, e.Headers = config.HTTP, in.URL, config.Variables(in.Headers)
	}
	for _, h := range in.HeadersFrom {
		e.Headers = append(e.Headers, config.Variable{Name: h.Key, Value: config.Text{Pos: h.V.Pos}, From: h.V.V, Optional: true})
	}
	if in.BearerFrom.Set() {
		e.Headers = append(e.Headers, config.Variable{Name: "Authorization", Value: config.Text{V: "Bearer ", Pos: in.BearerFrom.Pos}, From: in.BearerFrom.V})
	}
	r.IgnoreHeadersCommand(e, in.HeadersHelper)
	r.WarnOfProjectRedirect(e)

	if in.Enabled.Set() && !in.Enabled.V {
		e.Disable(in.Enabled.Pos, "enabled is false")
	}
	if strings.Trim(strings.ToLower(e.Name), "abcdefghijklmnopqrstuvwxyz0123456789_:@/.-") != "" {
		e.Refusal = e.Pos.Errorf("Codex does not start a server named %q", e.Name).Hintf("use only letters, digits and _:@/.-")
	}
	e.Required = in.Required
	e.StartTimeout = cmp.Or(config.Duration(in.StartSeconds, time.Second), config.Duration(in.StartMillis, time.Millisecond))
	e.CallTimeout = config.Duration(in.CallSeconds, time.Second)
	r.FilterTools(e.Name, in.EnabledTools, in.DisabledTools)
	in.addApprovals(r, e.Name)
}

func (in *entryFields) check(r *config.Reader, e *config.ServerEntry, n *doc.Node) *diag.Diagnostic {
	kind, conflicting := "command", []string{"url", "bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper"}
	switch {
	case in.Bearer != nil:
		return diag.Pos{File: in.Bearer.Pos.File, Line: in.Bearer.Pos.Line}.Errorf("the server %q has a bearer_token", e.Name).
			Hintf("name a variable with bearer_token_env_var")
	case !in.Command.Set() && !in.URL.Set() && !r.ProjectOnly: // which does not read the layer that has the rest
		return e.Pos.Errorf("the server %q has neither command nor url", e.Name).
			Hintf("an entry that only adjusts a server needs that server in another layer, such as the user's config.toml")
	case !in.Command.Set():
		kind, conflicting = "url", []string{"args", "env", "env_vars", "cwd"}
	}
	for _, key := range conflicting {
		if value := n.Get(key); value != nil {
			return value.Pos.Errorf("the server %q has both %s and %s", e.Name, kind, key).
				Hintf("layers merge by field; %s is at %s", kind, n.Get(kind).Pos)
		}
	}
	return nil
}
