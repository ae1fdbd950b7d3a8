package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// A reading is one pass over a host's files. Its Config gathers the servers,
// layers and agents that they give; findings go to the loader's.
type reading struct {
	*loader
	*format
	out Config
	// given, if set, stands in place of the project's file.
	given *file
	// dir is where the host would be launched.
	dir string
	// whole is set when the host was named: the user's servers count too.
	whole bool
	// alone is set for an import, which reads no other file.
	alone bool
	// discovered is set if nobody named the project's files.
	discovered bool
}

func (l *loader) readingOf(form *format, given *file) *reading {
	r := &reading{loader: l, format: form, given: given, dir: l.opts.Dir, discovered: given == nil}
	if given != nil {
		l.record(given, form.host)
	}
	if given != nil && form.projectFile != "" {
		r.dir = filepath.Dir(given.path)
		if given.is(form.projectFile) {
			r.dir = filepath.Clean(strings.TrimSuffix(given.path, filepath.FromSlash(form.projectFile)))
		}
		if home, _ := os.UserHomeDir(); r.dir == home && filepath.Base(given.path) != ".mcp.json" {
			r.dir = l.opts.Dir // the user's own file serves every project
		}
	}
	return r
}

// other reads a file of the host beside the given one, unless this is an import.
func (r *reading) other(path string, scope Scope) *file {
	if r.alone || r.given != nil && r.given.path == path {
		return nil
	}
	return r.open(path, scope, r.host)
}

// server returns a new server that is launched from the reading's folder.
func (r *reading) server(name string, pos diag.Pos, scope Scope, expand dialect) *Server {
	s := newServer(name, pos, scope)
	s.Transport, s.discovered = stdio, r.discovered && scope == Project
	s.reach = reach{dir: r.dir, expand: expand}
	return s
}

// lenient decodes the keys of a mapping that v has, and reports the rest as
// ignored by the host, but for its others.
func (r *reading) lenient(n *doc.Node, v any, others ...string) error {
	names := slices.Clone(others)
	for _, f := range doc.Fields(reflect.TypeOf(v).Elem()) {
		names = append(names, f.Key)
	}
	for _, m := range n.Members {
		if !slices.Contains(names, m.Key) {
			d := m.Pos.Errorf("%s ignores the key %q", r.title, m.Key)
			if near := diag.Nearest(m.Key, names); near != "" {
				d.Hint = fmt.Sprintf("did you mean %q?", near)
			}
			r.find(diag.Warning, d)
		}
	}
	return pick(n, v)
}

// pick decodes the keys of a mapping that v has, and passes over the rest. A
// key set to null is one not given.
func pick(n *doc.Node, v any) error {
	if n == nil {
		return nil
	}
	fields := doc.Fields(reflect.TypeOf(v).Elem())
	known := *n
	known.Members = slices.DeleteFunc(slices.Clone(n.Members), func(m doc.Member) bool {
		return m.Value.Kind == doc.Null || !slices.ContainsFunc(fields, func(f doc.Field) bool { return f.Key == m.Key })
	})
	return doc.Decode(&known, v)
}

// members returns the entries of a table of servers, which may be absent.
func (r *reading) members(n *doc.Node) []doc.Member {
	if n == nil || r.tooMany(n) {
		return nil
	}
	if n.Kind != doc.Object && n.Kind != doc.Null {
		r.fail(n.Pos.Errorf("expected %s, found %s", doc.Object, n.Kind))
	}
	return n.Members
}

// firstDiagnostic returns the first of the mistakes that decoding found.
func firstDiagnostic(err error) *diag.Diagnostic {
	d, _ := errors.AsType[*diag.Diagnostic](err)
	return d
}

// textOnly finds a value that a host with typed fields refuses, where our own
// decoder would take a number for text or a lone value for a list.
func textOnly(entry *doc.Node, kinds map[string]doc.Kind) *diag.Diagnostic {
	for _, m := range entry.Members {
		want, ok := kinds[m.Key]
		if !ok {
			continue
		}
		if m.Value.Kind != want {
			return m.Value.Pos.Errorf("%s must be %s, not %s", m.Key, want, m.Value.Kind)
		}
		values := slices.Clone(m.Value.Items)
		for _, inner := range m.Value.Members {
			values = append(values, inner.Value)
		}
		for _, value := range values {
			if value.Kind != doc.String {
				return value.Pos.Errorf("%s must hold text, not %s", m.Key, value.Kind).Hintf("put the value in quotes")
			}
		}
	}
	return nil
}

// skip lists a server that the host would not load, and says why.
func (r *reading) skip(s *Server, why *diag.Diagnostic) {
	s.Skipped = true
	s.bar(why.Pos, r.title+" skips it: "+why.Message)
	why.Message = fmt.Sprintf("%s skips the server %q: %s", r.title, s.Name, why.Message)
	r.alert(diag.Error, why)
}

// helperNotRun says, if the server has a command that makes its headers, that it goes without them.
func (r *reading) helperNotRun(s *Server, helper *doc.Node) {
	if helper != nil {
		r.alert(diag.Warning, helper.Pos.Errorf("mcpbench does not run the command that makes the headers of %q", s.Name).
			Hintf("supply them under credentials in the user's file"))
	}
}

// filter adds a host's exact lists of one server's tools. Only an allow list
// that was given limits them.
func (r *reading) filter(server string, allow doc.At[[]text], deny []text) {
	patterns := func(tools []text) (list []policy.Pattern) {
		for _, tool := range tools {
			if strings.Contains(tool.V, "*") {
				r.alert(diag.Warning, tool.Pos.Errorf("%s takes %q as an exact name, not as a pattern", r.title, tool.V).Hintf("list each tool"))
			}
			if tool.V != "" {
				list = append(list, policy.Exact(tool.Pos, server, tool.V))
			}
		}
		return list
	}
	if allow.Set() || deny != nil {
		rules := policy.Rules{Allow: doc.At[[]policy.Pattern]{V: patterns(allow.V), Pos: allow.Pos}, Deny: patterns(deny)}
		r.out.layers = append(r.out.layers, policy.Layer{Name: r.title, Server: server, Rules: rules})
	}
}

// unmatched reports a host's rule that reaches none of its servers. One that
// was meant to restrict is told by every command.
func (r *reading) unmatched(p policy.Pattern, restricts bool) {
	names := slices.Concat(r.out.Names(), r.Names())
	if r.opts.Inline != nil {
		names = append(names, keys(r.opts.Inline.Servers)...)
	}
	if slices.ContainsFunc(names, p.Reaches) {
		return
	}
	d := p.Pos.Errorf("the rule %q matches no server", p).Suggest(p.Server(), names)
	if restricts {
		r.alert(diag.Warning, d)
	} else {
		r.find(diag.Info, d)
	}
}

// upwards returns dir and the folders above it as far as top, the highest first.
func upwards(dir, top string) []string {
	dirs := []string{dir}
	for dir != top && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

// gitRoot returns the top of the repository that holds dir, or else dir.
func gitRoot(dir string) string {
	for _, above := range slices.Backward(upwards(dir, "")) {
		if _, err := os.Stat(filepath.Join(above, ".git")); err == nil {
			return above
		}
	}
	return dir
}

// forFolder returns the value that a mapping keyed by folders has for dir,
// however the folder is spelt.
func forFolder(byFolder *doc.Node, dir string) *doc.Node {
	target, _ := filepath.EvalSymlinks(dir)
	for _, spelling := range []string{dir, target, filepath.ToSlash(dir), dir + "/"} {
		if n := byFolder.Get(spelling); n != nil {
			return n
		}
	}
	return nil
}

func isTrue(n *doc.Node) bool { return n != nil && n.Kind == doc.Bool && n.Text == "true" }
