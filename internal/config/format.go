package config

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Format is one host, with the way in which its files are found, read and staged.
type Format struct {
	*host.Host
	// ProjectFile is where a project keeps its servers, if it can, as a path
	// with slashes. A file at such a path is always this host's.
	ProjectFile string
	// OtherProjectFiles are further places for the same, from the lowest rank to the highest.
	OtherProjectFiles []string
	// GeneralFile says that those files hold all the host's settings, and often no server.
	GeneralFile bool
	// ProjectRules is where a project keeps its rules, if that is another file.
	ProjectRules string
	// Unread is what else in a project can give the host servers or approvals. The lock pins it.
	Unread []Unread
	// Settings are what its files say that the lock holds beside its decisions.
	Settings SettingKeys
	// ServersKey holds the servers in a JSON file. Several hosts share one, so
	// it makes a file this host's only if the user has named the host.
	ServersKey string
	// EntryKeys are those of an entry that this host acts on, and the common JSON lacks.
	EntryKeys []string
	// Recognise, if set, judges any other file.
	Recognise func(*File) Match
	// Read gives the reader all that the host's files say.
	Read func(*Reader)
	// Asks says whether the host asks about a tool that no rule names.
	Asks func(trace.Tool) bool
	// Stage lays out the files that the real host is started with. A host
	// that has a Program needs it.
	Stage func(*Stager)
	// Apply writes a profile into the project's files. It is nil if they cannot choose among tools.
	Apply func(*Applier)
}

// A Match says how sure it is that a file is a host's.
type Match int

// The matches, from the weakest.
const (
	NoMatch Match = iota
	// Possible is a shape that several hosts read.
	Possible
	// Likely is such a shape, with details that point to this host.
	Likely
	// Certain is a shape that only this host has.
	Certain
	// Declared is a path or a mark that names this host, whichever host the user has named.
	Declared
)

// If returns m if the condition holds, and otherwise NoMatch.
func (m Match) If(condition bool) Match {
	if condition {
		return m
	}
	return NoMatch
}

func (f *Format) match(file *File) Match {
	if f.Recognise == nil {
		return NoMatch
	}
	return f.Recognise(file)
}

func (f *Format) projectFiles() []string {
	return append([]string{f.ProjectFile}, f.OtherProjectFiles...)
}

// IsProjectFile reports whether a file's path is one at which a project keeps this host's servers.
func (f *Format) IsProjectFile(file *File) bool {
	return f.ProjectFile != "" && slices.ContainsFunc(f.projectFiles(), file.Is)
}

// defaultPrompt is the host's approval rule of last resort.
func (f *Format) defaultPrompt() policy.Prompt {
	everything, _ := policy.ParsePattern("*")
	return policy.Prompt{Pattern: everything, Rule: f.Title + "'s default approval", Asks: f.Asks}
}

// Formats are the hosts that a configuration may be read for. The earlier one
// wins where a project has the files of two, or two match a file equally well.
type Formats []*Format

// Hosts returns mcpbench's own harness, and then the host of each format.
func (fs Formats) Hosts() []*host.Host {
	hosts := []*host.Host{host.Builtin}
	for _, f := range fs {
		hosts = append(hosts, f.Host)
	}
	return hosts
}

// Names lists the names of the Hosts.
func (fs Formats) Names() (names []string) {
	for _, h := range fs.Hosts() {
		names = append(names, h.Name)
	}
	return names
}

// Host returns the one of the Hosts that has the name, or nil.
func (fs Formats) Host(name string) *host.Host {
	if i := slices.Index(fs.Names(), name); i >= 0 {
		return fs.Hosts()[i]
	}
	return nil
}

// named returns a host's format, or nil if it has none.
func (fs Formats) named(name string) *Format {
	if i := slices.IndexFunc(fs, func(f *Format) bool { return f.Name == name }); i >= 0 {
		return fs[i]
	}
	return nil
}

// inProjects returns the formats that a project can have a file in.
func (fs Formats) inProjects() Formats {
	return slices.DeleteFunc(slices.Clone(fs), func(f *Format) bool { return f.ProjectFile == "" })
}

// InProject returns the options that read each configuration of the project at
// root: mcpbench's own, and that of each host which has a file there.
func (fs Formats) InProject(root string) []Options {
	return fs.presentIn(root, func(string) bool { return true })
}

// InRepository is InProject without the files that git ignores, which are their user's own.
func (fs Formats) InRepository(root string) []Options {
	return fs.presentIn(root, func(path string) bool { return !isIgnored(root, path) })
}

func (fs Formats) presentIn(root string, counts func(path string) bool) (all []Options) {
	add := func(host string, names ...string) {
		for _, name := range names {
			path := filepath.Join(root, name)
			if _, err := os.Stat(path); name != "" && err == nil && counts(path) {
				all = append(all, Options{Dir: root, File: path, Host: host})
				return
			}
		}
	}
	add("", project.ConfigName)
	for _, f := range fs {
		add(f.Name, append(f.projectFiles(), f.ProjectRules)...)
	}
	return all
}

func (fs Formats) projectFiles() (names []string) {
	for _, f := range fs.inProjects() {
		names = append(names, f.ProjectFile)
	}
	return names
}

// recognise returns the format of a file, or nil if it is mcpbench's own. The
// host that the user named comes first, since several write the same JSON.
func (fs Formats) recognise(file *File, namedHost string) *Format {
	if file.Is(project.ConfigName) {
		return nil
	}
	for _, f := range fs.inProjects() {
		if f.IsProjectFile(file) {
			return f
		}
	}
	var best *Format
	strongest := NoMatch
	for _, f := range fs {
		if m := f.match(file); m > strongest {
			best, strongest = f, m
		}
	}
	if f := fs.named(namedHost); f != nil && strongest != Declared && (file.Language == JSON && file.Root.Has(f.ServersKey) || f.match(file) != NoMatch) {
		return f
	}
	return best
}
