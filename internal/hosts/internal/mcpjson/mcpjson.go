// Package mcpjson reads the JSON that most hosts keep their servers in: a table
// of entries, each with a command or a url, in a file of the user's and one of
// the project's.
package mcpjson

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// Files opens the user's file, if the host was named, and then the project's.
func Files(r *config.Reader, userPath string) []*config.File {
	var files []*config.File
	if r.HostNamed {
		files = append(files, r.Open(userPath, config.User))
	}
	if name := r.Format.ProjectFile; r.Given == nil && name != "" {
		// An editor's folder is the project, wherever in it the command runs.
		if _, err := os.Stat(filepath.Join(r.Dir, name)); err != nil {
			r.Dir = r.ProjectDir
		}
		if path := filepath.Join(r.Dir, name); path != userPath {
			files = append(files, r.Open(path, config.Project))
		}
	}
	return slices.DeleteFunc(append(files, r.Given), func(f *config.File) bool { return f == nil })
}

// Fields are the keys of an entry that all these hosts have. A host's own struct embeds them.
type Fields struct {
	Command config.Text          `key:"command"`
	Args    []config.Text        `key:"args"`
	Env     env                  `key:"env"`
	URL     config.Text          `key:"url"`
	Headers doc.Map[config.Text] `key:"headers"`
}

// In an env, a variable that is null is not set.
type env doc.Map[config.Text]

func (e *env) UnmarshalNode(n *doc.Node) error {
	return doc.Decode(n.WithoutNulls(), (*doc.Map[config.Text])(e))
}

// SetProgram makes the entry run the command.
func (f *Fields) SetProgram(e *config.ServerEntry) {
	e.Command, e.Args, e.Env = f.Command, f.Args, config.Variables(doc.Map[config.Text](f.Env))
}

// SetRemote makes the entry reach the url.
func (f *Fields) SetRemote(e *config.ServerEntry) {
	e.Transport, e.URL, e.Headers = config.HTTP, f.URL, config.Variables(f.Headers)
}

// Servers adds the entries that root holds under the format's ServersKey. A bad
// one is skipped alone. OtherKeys are those of an entry that the host knows and we do not need.
func Servers(r *config.Reader, root *doc.Node, scope config.Scope, resolve config.Resolver, otherKeys ...string) {
	own := r.Format.ServersKey
	for _, key := range []string{"servers", config.JSONServersKey} {
		if n := root.Get(key); n != nil && key != own {
			r.Alert(diag.Error, n.Pos.Errorf("%s ignores the key %q", r.Format.Title, key).Hintf("it keeps its servers under %q", own))
		}
	}
	for _, m := range r.Members(root.Get(own)) {
		e := r.NewEntry(m.Key, m.Pos, scope)
		e.Resolve = resolve
		if bad := fill(r, e, m.Value, otherKeys); bad != nil {
			r.Skip(e, bad)
		}
		if sandboxed := m.Value.Get("sandboxEnabled"); sandboxed.IsTrue() {
			e.Refusal = sandboxed.Pos.Errorf("mcpbench cannot give %q the sandbox of %s", e.Name, r.Format.Title).
				Hintf("declare it in mcpbench.yaml with confine or image, or stand in for it with a replay")
		}
		r.Add(e)
	}
}

func fill(r *config.Reader, e *config.ServerEntry, n *doc.Node, otherKeys []string) *diag.Diagnostic {
	var in struct {
		Type config.Text `key:"type" enum:"stdio,http,streamable-http,sse"`
		Fields
		Cwd     config.Text `key:"cwd"`
		EnvFile config.Text `key:"envFile"`
	}
	if err := r.Decode(n, &in, otherKeys...); err != nil {
		return diag.First(err)
	}
	switch {
	case in.Command.V != "":
		in.SetProgram(e)
		e.Workdir, e.EnvFile = in.Cwd, in.EnvFile
	case in.URL.V == "":
		return e.Pos.Errorf("it has neither command nor url")
	default:
		in.SetRemote(e)
		if in.Type.V == config.SSE || in.Type.V == "" && LooksLikeSSE(in.URL.V) {
			e.Transport = config.SSE
		}
	}
	return nil
}

// LooksLikeSSE guesses the transport for a host that tries streamable HTTP and then HTTP+SSE.
func LooksLikeSSE(url string) bool {
	path, _, _ := strings.Cut(url, "?")
	return strings.HasSuffix(strings.TrimSuffix(path, "/"), "/sse")
}
