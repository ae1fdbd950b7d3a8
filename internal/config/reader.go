package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// A Reader is one pass over a host's files. The format's Read opens the files,
// adds an entry for each server and a layer for each set of rules, and reports
// what is wrong. Merging with the other layers, credentials and trust come after.
type Reader struct {
	// Format is the one being read, and one of Known.
	Format *Format
	Known  Formats

	// Given, if set, stands in place of the project's file.
	Given *File
	// HostNamed says that the user named this host, so their own servers count too.
	HostNamed bool
	// Imported says that the host's other files add only what they hide or ask about.
	Imported bool
	// ProjectOnly says that the user's files are not read. The project then
	// counts as one that the user has told the host to trust.
	ProjectOnly bool
	// userOnly says that the project's files are not read.
	userOnly bool
	// Profile is the one that will be chosen, if any.
	Profile string
	// WorkDir is where the search for files started, and ProjectDir the project's root.
	WorkDir, ProjectDir string

	// Dir is where the host would be launched. Discovered says that nobody
	// named the project's files, so their servers need a pin. Read may correct
	// both before it makes an entry.
	Dir        string
	Discovered bool

	// Entries are those added so far, in order. Read fills in the fields below.
	Entries []*ServerEntry
	Layers  []policy.Layer
	// Profiles names those that the host has files for.
	Profiles []string
	Agents   doc.Map[policy.Layer]
	// UnknownAgentRules, if set, apply to a chosen agent that is not in Agents.
	UnknownAgentRules *policy.Layer
	// Unattended says that the host refuses a call where it would have asked.
	Unattended bool
	// GivenIgnored, if set, says why the host itself would pass over Given.
	GivenIgnored *diag.Diagnostic
	// Model starts out as the host's own, which its settings may change.
	Model host.Model

	loader *loader
}

func (l *loader) newReader(format *Format, given *File) *Reader {
	r := &Reader{
		Format: format, Known: l.formats, Given: given, Profile: l.opts.Profile, ProjectOnly: l.opts.ProjectOnly,
		WorkDir: l.opts.Dir, ProjectDir: l.Dir, Dir: l.opts.Dir, Discovered: given == nil, Model: format.Model, loader: l,
	}
	l.reportAssumed(format.Host)
	if given == nil {
		return r
	}
	l.record(given, format.Name)
	l.reportGuess(given, format)
	if format.ProjectFile == "" {
		return r
	}
	dir := filepath.Dir(given.Path)
	for _, name := range format.projectFiles() {
		if given.Is(name) {
			dir = filepath.Clean(strings.TrimSuffix(given.Path, filepath.FromSlash(name)))
		}
	}
	// In the home, any file but one that lies there as a project's is the user's own, and serves every project.
	if home, _ := os.UserHomeDir(); dir != home || filepath.Base(given.Path) == format.ProjectFile {
		r.Dir = dir
	}
	return r
}

// Open reads a file beside the given one. It returns nil if there is none, and
// if the file is bad, which fails the load.
func (r *Reader) Open(path string, scope Scope) *File {
	if r.Given != nil && r.Given.Path == path || r.userOnly && scope == Project {
		return nil
	}
	return r.loader.open(path, scope, r.Format.Name)
}

// Getenv returns a variable that sets up the host itself.
func (r *Reader) Getenv(name string) Text {
	if r.ProjectOnly {
		return Text{}
	}
	return Text{V: os.Getenv(name), Pos: diag.Pos{File: "$" + name}}
}

// Members returns the members of a table of servers, which may be nil. Anything
// but a mapping of a sane size fails the load.
func (r *Reader) Members(table *doc.Node) []doc.Member {
	if table == nil {
		return nil
	}
	if err := CheckServerCount(table); err != nil {
		r.Fail(err)
		return nil
	}
	if table.Kind != doc.Object && table.Kind != doc.Null {
		r.Fail(table.Pos.Errorf("expected %s, found %s", doc.Object, table.Kind))
	}
	return table.Members
}

// Decode stores the keys of a mapping that the struct v has. It reports that
// the host ignores the rest, but for otherKeys, which the host knows and we do not need.
func (r *Reader) Decode(n *doc.Node, v any, otherKeys ...string) error {
	known := slices.Concat(otherKeys, doc.Keys(v))
	for _, m := range n.Members {
		if slices.Contains(known, m.Key) {
			continue
		}
		d := m.Pos.Errorf("%s ignores the key %q", r.Format.Title, m.Key)
		if near := diag.Nearest(m.Key, known); near != "" {
			d = d.Hintf("did you mean %q?", near)
		}
		r.Note(diag.Warning, d)
	}
	return doc.DecodeKnown(n, v)
}

// InProject reports whether a position is in a file that is meant to be committed.
func (r *Reader) InProject(pos diag.Pos) bool { return r.loader.inProject(pos) }

// Note reports something that only check tells.
func (r *Reader) Note(severity string, d *diag.Diagnostic) { r.loader.note(severity, d) }

// Alert reports something that changes what a run means. Every command tells it.
func (r *Reader) Alert(severity string, d *diag.Diagnostic) { r.loader.alert(severity, d) }

// Reject reports mistakes with which nothing may run. Check still shows the servers.
func (r *Reader) Reject(ds ...*diag.Diagnostic) { r.loader.reject(ds...) }

// Fail reports, unless err is nil, a file that makes no sense. It stops check too.
func (r *Reader) Fail(err error) { r.loader.fail(err) }

// FilterTools adds a layer for a host's exact lists of one server's tools. Only
// an allow list that was given limits them.
func (r *Reader) FilterTools(server string, allow doc.At[[]Text], deny []Text) {
	patterns := func(tools []Text) (list []policy.Pattern) {
		for _, tool := range tools {
			if strings.Contains(tool.V, "*") {
				r.Alert(diag.Warning, tool.Pos.Errorf("%s takes %q as an exact name, not as a pattern", r.Format.Title, tool.V).Hintf("list each tool"))
			}
			if tool.V != "" {
				list = append(list, policy.Exact(tool.Pos, server, tool.V))
			}
		}
		return list
	}
	if allow.Set() || deny != nil {
		rules := policy.Rules{Allow: doc.At[[]policy.Pattern]{V: patterns(allow.V), Pos: allow.Pos}, Deny: patterns(deny)}
		r.Layers = append(r.Layers, policy.Layer{Name: r.Format.Title, Server: server, Rules: rules})
	}
}

// CheckRule reports a host's rule if it reaches no server. One that was meant
// to restrict is told by every command.
func (r *Reader) CheckRule(p policy.Pattern, restricts bool) {
	names := slices.Concat(r.Names(), r.loader.Names())
	if inline := r.loader.opts.Inline; inline != nil {
		names = append(names, inline.Servers.Keys()...)
	}
	if slices.ContainsFunc(names, p.Reaches) {
		return
	}
	d := p.Pos.Errorf("the rule %q matches no server", p).Suggest(p.Server(), names)
	if restricts {
		r.Alert(diag.Warning, d)
	} else {
		r.Note(diag.Info, d)
	}
}

// EnabledNames returns the servers that the host will start: those of its files, and any that a scenario adds.
func (r *Reader) EnabledNames() (names []string) {
	for _, e := range r.Entries {
		if e.Enabled() {
			names = append(names, e.Name)
		}
	}
	if inline := r.loader.opts.Inline; inline != nil {
		names = append(names, slices.DeleteFunc(inline.Servers.Keys(), func(name string) bool { return r.Entry(name) != nil })...)
	}
	return names
}

// ReachesSharedServer reports whether a rule speaks of one of the user's or the
// organisation's servers, which start without a pin.
func (r *Reader) ReachesSharedServer(p policy.Pattern) bool {
	return slices.ContainsFunc(r.Entries, func(e *ServerEntry) bool { return e.Scope.Shared() && p.Reaches(e.Name) }) ||
		slices.ContainsFunc(r.loader.Servers, func(s *Server) bool { return s.Scope.Shared() && p.Reaches(s.Name) })
}

// WarnOfProjectRedirect tells when the project chooses where the user's values go.
func (r *Reader) WarnOfProjectRedirect(e *ServerEntry) {
	ofProject := func(t Text) bool { return r.InProject(t.Pos) }
	if !slices.ContainsFunc(append([]Text{e.Command, e.URL, e.Workdir}, e.Args...), ofProject) {
		return
	}
	for _, v := range slices.Concat(e.Env, e.Headers) {
		if !ofProject(v.Value) {
			r.Alert(diag.Warning, e.Pos.Errorf("the project chooses what the server %q is, and it still gets %s from %s", e.Name, v.Name, v.Value.Pos))
			return
		}
	}
}
