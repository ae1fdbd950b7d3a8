package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// WrapOptions choose the entries that are wrapped or unwrapped: by default, those
// in each host's file in the project.
type WrapOptions struct {
	Host, File string
	// Servers, if set, names the only ones.
	Servers []string
	// User adds the user's own files of Host.
	User bool

	unwrapping bool
}

// A Wrapping holds the edits that wrap or unwrap some servers.
type Wrapping struct {
	// Editors hold the edits, not yet saved, to each file.
	Editors []*doc.Editor
	Servers []WrappedServer
	// Known is as in Launch.
	Known []string

	opts WrapOptions
	// names are those of all the servers that were seen.
	names []string
}

// A WrappedServer is what became of one entry.
type WrappedServer struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Remote bool   `json:"remote"`
	// Status is "wrapped", "unwrapped", "unchanged" or "skipped". The last has a Reason.
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
}

// NewRecorder returns the recorder that this program is, by a path that outlasts an upgrade if it has one.
func NewRecorder(flags map[string]string) (wrapper.Recorder, error) {
	r := wrapper.Recorder{Flags: flags}
	running, err := os.Executable()
	if err != nil {
		return r, err
	}
	info, err := os.Stat(running)
	for _, path := range slices.Backward(ownPaths()) {
		if other, err := os.Stat(path); err == nil && os.SameFile(info, other) {
			r.Program = path
		}
	}
	for _, value := range append(slices.Collect(maps.Values(flags)), r.Program) {
		if strings.Contains(value, "$") {
			return r, fmt.Errorf("a host would take the $ in %s for a variable", value)
		}
	}
	return r, err
}

// wrapSources returns the options that read each configuration that opts choose.
func (fs Formats) wrapSources(opts WrapOptions) ([]Options, error) {
	if opts.File != "" || opts.Host != "" {
		return []Options{{File: opts.File, Host: opts.Host, hostOnly: true}}, nil
	}
	if opts.User {
		return nil, diag.Errorf("--user needs the host whose files are meant").Hintf("name it with --host")
	}
	cwd, _ := os.Getwd() // without one, no file is found
	var sources []Options
	for _, dir := range project.Folders(project.RootOr(""), cwd) {
		for _, found := range fs.InProject(dir) {
			if found.Host != "" {
				found.hostOnly = true
				sources = append(sources, found)
			}
		}
	}
	if sources == nil {
		return nil, diag.Errorf("no host has a file in %s", project.RootOr("")).
			Hintf("name a host with --host, or a file with --config; mcpbench serve records the servers of %s itself", project.ConfigName)
	}
	return sources, nil
}

// editor returns one editor for a file, by whichever link it is reached.
func (w *Wrapping) editor(path string) *doc.Editor {
	info, _ := os.Stat(path) // the editor reports a file that is not there
	for _, e := range w.Editors {
		if other, err := os.Stat(e.Path); err == nil && os.SameFile(info, other) {
			return e
		}
	}
	w.Editors = append(w.Editors, doc.Edit(project.Shown(path)))
	return w.Editors[len(w.Editors)-1]
}

func (w *Wrapping) wants(name string) bool {
	w.names = append(w.names, name)
	return len(w.opts.Servers) == 0 || slices.Contains(w.opts.Servers, name)
}

// report tells of an entry once, though two hosts may read it.
func (w *Wrapping) report(s WrappedServer) {
	s.File = filepath.ToSlash(s.File)
	if !slices.ContainsFunc(w.Servers, func(told WrappedServer) bool { return told.Name == s.Name && told.File == s.File }) {
		w.Servers = append(w.Servers, s)
	}
}

// finish fails for a file that could not be edited, and for a name that is no server's.
func (w *Wrapping) finish() (*Wrapping, error) {
	var errs []error
	for _, e := range w.Editors {
		errs = append(errs, cmp.Or(e.Err(), e.Writable()))
	}
	for _, name := range w.opts.Servers {
		if !slices.Contains(w.names, name) {
			errs = append(errs, diag.Errorf("there is no server %q", name).Suggest(name, slices.Compact(slices.Sorted(slices.Values(w.names)))))
		}
	}
	return w, errors.Join(errs...)
}

// Wrap works out the edits that put a recorder in front of servers.
func (fs Formats) Wrap(opts WrapOptions, r wrapper.Recorder) (*Wrapping, error) {
	return fs.editEach(opts, func(w *Wrapping, c *Config, f *File) { w.wrapFile(c, f, r) })
}

// editEach gives edit every file of each configuration that opts choose.
func (fs Formats) editEach(opts WrapOptions, edit func(*Wrapping, *Config, *File)) (*Wrapping, error) {
	sources, err := fs.wrapSources(opts)
	if err != nil {
		return nil, err
	}
	w := &Wrapping{opts: opts}
	for _, source := range sources {
		source.unwrapping = opts.unwrapping
		c, err := fs.inspectToWrap(source)
		if err != nil {
			return nil, err
		}
		for _, s := range c.Servers {
			launch, _ := s.launch()
			w.Known = append(w.Known, launch.Known...)
		}
		for _, f := range c.Files {
			edit(w, c, f)
		}
	}
	return w.finish()
}

// inspectToWrap reads a host's project file even if the host has yet to be told to trust it.
func (fs Formats) inspectToWrap(source Options) (*Config, error) {
	for _, found := range fs.InProject(project.RootOr("")) {
		if source.File == "" && found.Host == source.Host {
			source.File = found.File
		}
	}
	return fs.Inspect(source)
}

// wrapFile wraps those servers of c that f says how to reach.
func (w *Wrapping) wrapFile(c *Config, f *File, r wrapper.Recorder) {
	paths := entryPaths(f)
	var servers []wrapper.Server
	var results []WrappedServer
	for _, s := range c.Servers {
		at := s.reachedAt()
		ofOtherSource := w.opts.Host+w.opts.File == "" && f.Path != c.source.File && f.Scope != Project
		if at.File != f.Pos.File || ofOtherSource || !w.wants(s.Name) {
			continue
		}
		path := paths[placeOf(at)]
		result := WrappedServer{Name: s.Name, File: f.Pos.File, Remote: s.URL.Set(), Status: "skipped", Reason: w.obstacle(c, f, s, path)}
		switch {
		case s.wrapper != nil && (s.wrapper.Covers(r) && s.wrapper.Name == s.Name || result.Reason != ""):
			result.Status, result.Reason = "unchanged", ""
		case result.Reason == "":
			servers = append(servers, wrapper.Server{Name: s.Name, Path: path, Remote: result.Remote})
		}
		results = append(results, result)
	}
	var left map[string]error
	if servers != nil {
		e := w.editor(f.Path)
		e.Rewrite(func(text string) (string, error) {
			text, err := withoutOldWrappers(e.Path, text, servers)
			if err == nil {
				text, left = wrapper.Wrap(e.Path, text, servers, r)
			}
			return text, err
		})
	}
	for _, result := range results {
		if i := slices.IndexFunc(servers, func(s wrapper.Server) bool { return s.Name == result.Name }); left[result.Name] != nil {
			result.Reason = left[result.Name].Error()
		} else if i >= 0 {
			result.Status, result.Remote = "wrapped", servers[i].Remote
		}
		w.report(result)
	}
}

// reachedAt returns the place of the server's URL or command.
func (s *Server) reachedAt() diag.Pos { return cmp.Or(s.URL.Pos, s.Command.Pos, s.Pos) }

// withoutOldWrappers takes out those that are to be renewed, and notes what must be kept of them.
func withoutOldWrappers(file, text string, servers []wrapper.Server) (string, error) {
	text, _, err := wrapper.Unwrap(file, text, false, func(e *wrapper.Entry) bool {
		i := slices.IndexFunc(servers, func(s wrapper.Server) bool { return slices.Equal(s.Path, e.Path) })
		if i >= 0 {
			servers[i].Remote, servers[i].Capture = e.Remote(), e.Flags["capture"]
		}
		return i >= 0
	})
	return text, err
}

// entryPaths returns the path of each entry of a file, at its command and at its URL.
func entryPaths(f *File) map[place][]string {
	paths := map[place][]string{}
	wrapper.Walk(f.Root, func(path []string, n *doc.Node) {
		words := wrapper.Words(n)
		for _, value := range append([]*doc.Node{wrapper.URL(n)}, words[:min(1, len(words))]...) {
			if value != nil {
				paths[placeOf(value.Pos)] = slices.Clone(path)
			}
		}
	})
	return paths
}
