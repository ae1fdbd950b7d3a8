package lock

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// Survey reads the project as it is now, and starts nothing. It covers the files
// that the project has, those that the lock has, and any that are named. Its
// servers have the tools that the lock gives them, until List is called.
func (l *Lock) Survey(named ...config.Options) *Lock {
	now := l.surveyRoot(named...)
	now.pinSubfolders()
	slices.SortFunc(now.Unread, func(a, b config.UnreadPart) int { return strings.Compare(a.Name, b.Name) })
	return now
}

func (l *Lock) surveyRoot(named ...config.Options) *Lock {
	now := &Lock{Path: l.Path}
	now.Unread, now.Untracked = hosts.All.UnreadIn(l.Root())
	sources := slices.Concat(hosts.All.InRepository(l.Root()), named)
	for _, s := range l.Setups {
		if exists(l.PathOf(s)) {
			sources = append(sources, l.Options(s))
		}
	}
	for _, opts := range sources {
		if s := l.survey(opts); now.setup(s) == nil && (l.setup(s) != nil || !s.empty()) {
			now.Setups = append(now.Setups, s)
		}
	}
	slices.SortFunc(now.Setups, func(a, b *Setup) int {
		return cmp.Or(strings.Compare(a.File, b.File), strings.Compare(a.Host.Name, b.Host.Name))
	})
	return now
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// empty reports whether the setup has no server, rule or secret.
func (s *Setup) empty() bool {
	return s.err == nil && len(s.Servers) == 0 && len(s.Redact)+len(s.Settings)+len(s.Cuts) == 0 && len(s.Profiles) == 1 && len(s.Profiles[0].Decisions) == 1 &&
		len(s.config.CommittedSecrets()) == 0
}

func (l *Lock) survey(opts config.Options) *Setup {
	opts.Dir, opts.ProjectOnly = l.Root(), true
	s := &Setup{File: l.relative(opts.File), Host: hosts.Named(cmp.Or(opts.Host, host.Builtin.Name))}
	s.pos = l.top(s.File)
	s.config, s.err = hosts.Load(opts)
	if s.err != nil {
		return s
	}
	if opts.Host == "" && s.config.Host != host.Builtin {
		opts.Host = s.config.Host.Name // as it will be loaded from the lock
		return l.survey(opts)
	}
	s.Host = s.config.Host // as the project's settings adjust it
	s.fileHost = find(s.config.Files, func(f *config.File) bool { return f.Path == opts.File }).Host
	locked := cmp.Or(l.setup(s), &Setup{})
	for _, declared := range s.config.Servers {
		was := cmp.Or(locked.Server(declared.Name), &Server{})
		server := &Server{
			Name: declared.Name, Reach: s.config.WrittenWhole(declared, was.Reach), Off: !declared.Enabled, Required: declared.Required,
			StartTimeout: declared.StartTimeout, CallTimeout: declared.CallTimeout, pos: declared.Pos,
		}
		if idle := declared.IdleTimeout(s.Host); idle < declared.CallTimeout {
			server.IdleTimeout = idle
		}
		if !server.Off {
			server.Catalog, server.Others = was.Catalog, was.Others
		}
		s.Servers = append(s.Servers, server)
	}
	slices.SortFunc(s.Servers, func(a, b *Server) int { return strings.Compare(a.Name, b.Name) })
	s.Settings = s.config.Settings()
	rules := s.config.Redact
	if s.fileHost != host.Builtin.Name {
		rules = redact.Rules{} // they are those of the project's own file, which has a setup too
	}
	for key, values := range map[string][]doc.At[string]{"keys": rules.Keys, "patterns": rules.Patterns, "keep": rules.Keep} {
		for _, v := range values {
			s.Redact = append(s.Redact, key+": "+v.V)
		}
	}
	slices.Sort(s.Redact)
	s.surveyCuts()
	s.decide(l)
	return s
}

// relative returns a path as the lock writes it.
func (l *Lock) relative(path string) string {
	path, _ = filepath.Abs(path) // without a working folder, no file could be read
	_, inProject := project.Within(l.Root(), path)
	if inHome, ok := project.Within(machine.Home(), path); ok && !inProject {
		return "~/" + filepath.ToSlash(inHome)
	}
	return project.Relative(l.Root(), path)
}

// top returns the first line of a file that the lock names.
func (l *Lock) top(file string) diag.Pos {
	return diag.Pos{File: project.Shown(l.absolute(file)), Line: 1}
}

// Err returns what kept a survey from reading any of the project's files.
func (l *Lock) Err() error {
	var errs []error
	for _, s := range l.Setups {
		errs = append(errs, s.err)
	}
	return errors.Join(errs...)
}
