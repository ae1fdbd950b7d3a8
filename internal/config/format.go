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
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// formats lists every host's reader, in the order in which files are offered to them.
var formats = []*format{}

// A format reads the files of one host.
type format struct {
	// host names the host's row in its table, and title is what people call it.
	host, title string
	// projectFile is where a project keeps its servers, if it can.
	projectFile string
	recognises  func(*file) bool
	read        func(*reading)
	// asks says whether the host asks about a tool that no rule names.
	asks func(trace.Tool) bool
}

func formatOf(host string) *format {
	for _, f := range formats {
		if f.host == host {
			return f
		}
	}
	return nil
}

// prompt is the host's approval rule of last resort.
func (f *format) prompt() policy.Prompt {
	everything, _ := policy.ParsePattern("*")
	return policy.Prompt{Pattern: everything, Rule: f.title + "'s default approval", Asks: f.asks}
}

// recognise returns the format of a file, or nil if it is ours. The host that
// the user named has the first claim, since several write the same JSON.
func (l *loader) recognise(f *file) *format {
	if filepath.Base(f.path) == project.ConfigName {
		return nil
	}
	named := formatOf(l.opts.Host)
	for _, candidate := range formats {
		if candidate.projectFile != "" && f.is(candidate.projectFile) {
			return candidate
		}
	}
	if named != nil && named.recognises(f) {
		return named
	}
	for _, candidate := range formats {
		if candidate.recognises(f) {
			return candidate
		}
	}
	return nil
}

// is reports whether the file's path ends in name.
func (f *file) is(name string) bool { return strings.HasSuffix(filepath.ToSlash(f.path), "/"+name) }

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
	return r.open(path, scope, r.format.host)
}

// server returns a new server that is launched from the reading's folder.
func (r *reading) server(name string, pos diag.Pos, scope Scope, expand dialect) *Server {
	s := newServer(name, pos, scope)
	s.Transport, s.discovered = stdio, r.discovered && scope == Project
	s.reach = reach{dir: r.dir, expand: expand}
	return s
}

// lenient decodes the keys of a mapping that v has, and reports the rest as
// ignored by the host.
func (r *reading) lenient(n *doc.Node, v any) error {
	var names []string
	for _, f := range doc.Fields(reflect.TypeOf(v).Elem()) {
		names = append(names, f.Key)
	}
	for _, m := range n.Members {
		if !slices.Contains(names, m.Key) {
			d := m.Pos.Errorf("%s ignores the key %q", r.title, m.Key)
			if near := diag.Nearest(m.Key, names); near != "" {
				d.Hint = fmt.Sprintf("did you mean %q?", near)
			}
			r.find(Warning, d)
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

// members returns the entries of a mapping that may be absent.
func (r *reading) members(n *doc.Node) []doc.Member {
	if n == nil {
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

// adopt makes what a host's files say the project's layer.
func (l *loader) adopt(r *reading) {
	r.read(r)
	if r.whole {
		l.Servers = nil
	}
	for _, s := range r.out.Servers {
		l.add(s)
	}
	l.layers, l.agents = append(l.layers, r.out.layers...), append(l.agents, r.out.agents...)
	l.profiles = append(l.profiles, r.out.profiles...)
	l.strangers, l.unattended = r.out.strangers, r.out.unattended
	l.configured = l.configured || r.given != nil || len(r.out.Servers) > 0
	// One layer holds all the prompts, as only the first that matches applies.
	prompts := policy.Layer{Name: r.title}
	for i := len(l.layers) - len(r.out.layers); i < len(l.layers); i++ {
		prompts.Prompts, l.layers[i].Prompts = append(prompts.Prompts, l.layers[i].Prompts...), nil
	}
	if l.configured {
		prompts.Prompts = append(prompts.Prompts, r.prompt())
	}
	l.layers = append(l.layers, prompts)
}

// hostFiles reads all the files of a host, and reports whether they have servers.
func (l *loader) hostFiles(form *format) bool {
	r := l.readingOf(form, nil)
	r.whole = true
	l.adopt(r)
	return l.configured
}

func (l *loader) namedFile() {
	f, err := l.parse(l.opts.File, Project)
	if l.fail(err) {
		return
	}
	form := l.recognise(f)
	if form == nil {
		l.record(f, host.Builtin.Name)
		l.Dir = filepath.Dir(f.path)
		l.ours(f, false)
		return
	}
	r := l.readingOf(form, f)
	if l.opts.Host == "" {
		l.Host = host.Named(form.host)
	}
	l.Dir, r.whole = r.dir, l.opts.Host == form.host
	l.adopt(r)
}

// discover takes the first host file that the project has.
func (l *loader) discover() {
	for _, form := range projectFormats() {
		path := filepath.Join(l.Dir, form.projectFile)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		if l.configured {
			l.find(Info, diag.Pos{File: l.shown(path)}.Errorf("this file was not read").Hintf("choose it with --host %s", form.host))
		} else if f := l.open(path, Project, form.host); f != nil {
			r := l.readingOf(form, f)
			r.discovered = true
			if l.opts.Host == "" {
				l.Host = host.Named(form.host)
			}
			l.adopt(r)
		}
	}
}

func projectFormats() []*format {
	return slices.DeleteFunc(slices.Clone(formats), func(f *format) bool { return f.projectFile == "" })
}

func (l *loader) nothingFound() error {
	if l.Host != host.Builtin {
		err := fmt.Errorf("%w for %s in %s\n  hint: name a file with --config", ErrNotFound, formatOf(l.Host.Name).title, l.opts.Dir)
		return errors.Join(append(l.Warnings(), err)...)
	}
	names := []string{project.ConfigName}
	for _, form := range projectFormats() {
		names = append(names, form.projectFile)
	}
	return fmt.Errorf("%w in %s\n  hint: add one of %s, name a file with --config, or a host with --host",
		ErrNotFound, l.Dir, strings.Join(names, ", "))
}

// imports adds the servers of the host files that a spec names. What those
// files hide or ask about stays so; what they allow follows our policy.
func (l *loader) imports(spec *Spec, scope Scope, discovered bool) {
	for _, name := range spec.Import {
		f, err := l.parse(resolve(l.dirOf(name.Pos), name.V), scope)
		if err != nil && firstDiagnostic(err) == nil {
			err = name.Pos.Errorf("%v", err)
		}
		if l.fail(err) {
			continue
		}
		form := l.recognise(f)
		if form == nil {
			l.fail(name.Pos.Errorf("%s is not a host's file", name.V).Hintf("import takes files such as .mcp.json or .codex/config.toml"))
			continue
		}
		r := l.readingOf(form, f)
		r.alone = true
		r.read(r)
		for _, s := range r.out.Servers {
			s.Scope, s.discovered = scope, discovered
			s.Required = s.Required || host.Named(form.host).AllRequired
			l.add(s)
			l.importRules(&r.out, s.Name)
		}
	}
}

func (l *loader) importRules(from *Config, server string) {
	for _, layer := range from.layers {
		if layer.Server == "" || layer.Server == server {
			layer.Server, layer.Narrows = server, true
			l.narrowing = append(l.narrowing, layer)
		}
	}
	for _, agent := range from.agents {
		agent.V.Server = server
		l.agents = append(l.agents, agent)
	}
}
