package claude

import (
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
)

// entryFields are the keys of a server.
type entryFields struct {
	Type config.Text `key:"type" enum:"stdio,http,streamable-http,sse,ws"`
	mcpjson.Fields
	HeadersHelper *doc.Node       `key:"headersHelper"`
	Timeout       doc.At[float64] `key:"timeout"`
	AlwaysLoad    doc.At[bool]    `key:"alwaysLoad"`
}

var (
	entryKinds = map[string]doc.Kind{
		"command": doc.String, "url": doc.String, "args": doc.List, "env": doc.Object, "headers": doc.Object,
	}
	reservedNames = []string{"workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser"}
)

// addProjectServers reads a .mcp.json, if f is not nil.
func (r *reader) addProjectServers(f *config.File) {
	if f == nil {
		return
	}
	if f.NonStrict.Line > 0 {
		r.Reject(f.NonStrict.Errorf("Claude Code rejects this whole file: it is not strict JSON").Hintf("remove comments and trailing commas"))
	}
	table := f.Root.Get(config.JSONServersKey)
	if table == nil {
		table = r.findServerTable(f)
	}
	r.addServers(f, table, config.Project)
}

// findServerTable returns the servers of a file that lacks mcpServers, so that
// check can show them, and reports what Claude Code makes of the file.
func (r *reader) findServerTable(f *config.File) *doc.Node {
	missing := f.Root.Pos.Errorf(`Claude Code rejects this as a project's file: it has no "mcpServers" key`).
		Hintf(`only a plugin may leave that out; put the servers inside {"mcpServers": {...}}`)
	for _, other := range r.Known {
		if key := other.ServersKey; key != "" && f.Root.Has(key) {
			r.Reject(missing.Hintf("%q is the key of %s; rename it", key, other.Title))
			return f.Root.Get(key)
		}
	}
	switch {
	case !isServerTable(f.Root):
		r.Reject(missing)
		return nil
	case pluginRoot(f) != "":
	case f.Is(projectFile):
		r.Reject(missing)
	default:
		r.Note(diag.Warning, missing)
	}
	return f.Root
}

func (r *reader) addServers(f *config.File, table *doc.Node, scope config.Scope) {
	resolve := r.resolver(pluginRoot(f))
	for _, m := range r.Members(table) {
		e := r.NewEntry(m.Key, m.Pos, scope)
		e.Resolve = resolve
		if bad := r.fill(e, m.Value); bad != nil {
			r.Skip(e, bad)
		}
		if scope == config.Project {
			r.applyProjectApproval(e)
		}
		// An entry that is not loaded shadows nothing.
		if e.Enabled() || r.Entry(e.Name) == nil {
			r.Add(e)
		}
	}
}

func (r *reader) fill(e *config.ServerEntry, n *doc.Node) *diag.Diagnostic {
	if bad := doc.RequireText(n, entryKinds); bad != nil {
		return bad
	}
	var in entryFields
	if err := r.Decode(n, &in, "oauth"); err != nil {
		return diag.First(err)
	}
	switch local := in.Type.V == "" || in.Type.V == config.Stdio; {
	case slices.Contains(reservedNames, e.Name):
		return e.Pos.Errorf("the name is reserved")
	case local && in.Command.V == "" && in.URL.Set():
		return in.URL.Pos.Errorf("it has a url but no type").Hintf(`add "type": "http"`)
	case local && in.Command.V == "":
		return e.Pos.Errorf("it has no command")
	case local:
		in.SetProgram(e)
	case !in.URL.Set():
		return e.Pos.Errorf("it has no url")
	case in.URL.V == "":
		e.Forbid(in.URL.Pos, "its url is empty")
	default:
		in.SetRemote(e)
	}
	switch in.Type.V {
	case config.SSE:
		e.Transport = config.SSE
	case "ws":
		e.Refusal = in.Type.Pos.Errorf("mcpbench does not speak WebSocket").Hintf("stand in for %q with a replay or a fake", e.Name)
	}
	if in.Timeout.V >= 1000 {
		e.CallTimeout = config.Duration(in.Timeout, time.Millisecond)
	} else if in.Timeout.Set() {
		r.Note(diag.Warning, in.Timeout.Pos.Errorf("Claude Code ignores a timeout below 1000").Hintf("it is in milliseconds"))
	}
	e.AlwaysLoad = in.AlwaysLoad.V
	if in.AlwaysLoad.Set() {
		r.choosesLoading[e] = true
	}
	r.IgnoreHeadersCommand(e, in.HeadersHelper)
	return nil
}
