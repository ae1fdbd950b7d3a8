package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// ErrNotFound is Load's error, wrapped, when there is no configuration at all.
var ErrNotFound = errors.New("no configuration found")

// Load resolves a configuration, in mcpbench's format or in one of these. It starts nothing.
func (fs Formats) Load(opts Options) (*Config, error) {
	c, err := fs.Inspect(opts)
	if err == nil {
		err = c.fatalError()
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Inspect is Load for check: it fails only on a file that cannot be read or
// decoded, and keeps other mistakes as findings. Its Config must not be run.
func (fs Formats) Inspect(opts Options) (*Config, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	opts.Dir, opts.File = cmp.Or(join(cwd, opts.Dir), cwd), join(cwd, opts.File)
	h := fs.Host(cmp.Or(opts.Host, host.Builtin.Name))
	if h == nil {
		return nil, diag.Errorf("there is no host %q", opts.Host).Suggest(opts.Host, fs.Names())
	}
	l := &loader{Config: &Config{Host: h, Dir: opts.Dir, formats: fs, source: opts}, opts: opts, cwd: cwd}
	if !opts.hostOnly {
		l.readShared(Organisation, organisationDir())
		l.readUser()
	}
	sharedServers, sharedLayers := slices.Clone(l.Servers), slices.Clone(l.layers)
	l.readProject()
	l.readProjectRedact()
	l.layers = append(l.layers, l.importedLayers...)
	if err := errors.Join(l.errs...); err != nil {
		return nil, err
	}
	if opts.Inline != nil {
		l.addScenario(opts.Inline)
	}
	l.applyRulesToCopies(sharedServers, len(sharedLayers))
	l.alertRenamed(sharedLayers)
	l.addFlags(opts.Flags)
	l.reportUnmetNeeds()
	l.checkPatterns()
	l.settleWrappers()
	l.finish()
	return l.Config, errors.Join(l.errs...)
}

// A loader builds a Config one layer at a time, from the top.
type loader struct {
	*Config
	opts Options
	cwd  string
	errs []error

	credentials doc.Map[Credentials]
	// importedLayers go after the project's, so that they cannot fix a default early.
	importedLayers []policy.Layer
	// unmetNeeds are the servers that the project asks for and no layer declares.
	unmetNeeds []*Server
	// configured is set once the project's layer is there.
	configured bool
}

// fail keeps err, unless it is nil, for the end of the load.
func (l *loader) fail(err error) {
	if d := diag.First(err); d != nil && l.opts.unwrapping {
		if text, unread := doc.ReadFile(d.File); unread == nil && !strings.Contains(text, wrapper.Marker) {
			return
		}
	}
	if err != nil {
		l.errs = append(l.errs, err)
	}
}

// readProject reads the named file, the named host's files, or whatever the project has.
func (l *loader) readProject() {
	inline := l.opts.Inline != nil && len(l.opts.Inline.Servers)+len(l.opts.Inline.Import) > 0
	if root, ok := project.Root(l.opts.Dir); ok {
		l.Dir = root
	}
	switch {
	case slices.ContainsFunc(l.Files, func(f *File) bool { return f.Path == l.opts.File && f.Host == host.Builtin.Name }):
		return // it has been read as the user's or the organisation's
	case l.opts.File != "":
		l.readNamedFile()
		return
	case l.Host != host.Builtin:
		l.readNamedHost(l.formats.named(l.Host.Name))
		if l.configured || inline || l.opts.hostOnly {
			return
		}
	case inline:
		// A scenario that brings its servers gives the same result on every machine.
		l.Servers = nil
		return
	}
	f := l.open(filepath.Join(l.Dir, project.ConfigName), Project, host.Builtin.Name)
	l.reportProjectStrays(f != nil)
	if f != nil {
		l.addOwnFile(f, true)
	} else if l.Host == host.Builtin {
		l.discoverHostFile()
	}
	if !l.configured && len(l.Servers) == 0 && len(l.errs) == 0 && l.fatalError() == nil {
		l.reportNotFound()
	}
}

// CheckServerCount refuses a table or a list of servers that is far beyond any real use.
func CheckServerCount(servers *doc.Node) error {
	const most = 2000
	if servers != nil && len(servers.Members)+len(servers.Items) > most {
		return servers.Pos.Errorf("there are more servers than the limit of %d", most)
	}
	return nil
}

// add puts a server in place of any other of its name.
func (l *loader) add(s *Server) {
	s.declared = new(s.Reach)
	if i := l.index(s.Name); i >= 0 {
		s.shadow(l.Servers[i])
		l.Servers[i] = s
	} else {
		l.Servers = append(l.Servers, s)
	}
}

func (l *loader) addFlags(flags Flags) {
	server := func(flag, name string) *Server {
		s := l.Server(name)
		if s == nil {
			l.fail(diag.Pos{File: flag}.Errorf("there is no server %q", name).Suggest(name, l.Names()))
			return &Server{}
		}
		return s
	}
	for _, name := range flags.Enable {
		s := server("--enable", name)
		s.enable()
		if s.forbidden {
			l.fail(s.off.Pos.Errorf("the server %q cannot be enabled: %s", name, s.off.V))
		}
	}
	for _, name := range flags.Disable {
		server("--disable", name).disable(diag.Pos{File: "--disable"}, "disabled for this run")
	}
	rules, err := flags.Rules()
	l.fail(err)
	granted, err := policy.FlagPatterns("--approve", flags.Approve)
	l.fail(err)
	l.layers = append(l.layers, policy.Layer{Name: "the run's flags", Rules: rules})
	l.granted, l.patterns = granted.V, slices.Concat(l.patterns, rules.Patterns(), granted.V)
}

// checkPatterns finds the patterns that name no server. A mistyped deny would
// otherwise forbid nothing, and say nothing.
func (l *loader) checkPatterns() {
	names := l.Names()
	unmatched := func(p policy.Pattern) *diag.Diagnostic {
		if slices.ContainsFunc(names, p.Reaches) {
			return nil
		}
		return p.Pos.Errorf("the pattern %q matches no server", p).Suggest(p.Server(), names)
	}
	for _, p := range l.patterns {
		if d := unmatched(p); d != nil {
			l.reject(d)
		}
	}
	for _, p := range l.sharedPatterns {
		if d := unmatched(p); d != nil && diag.Nearest(p.Server(), names) != "" {
			l.alert(diag.Warning, d)
		} else if d != nil {
			l.note(diag.Info, d.Hintf("it has no effect in this project, even on that server under another name"))
		}
	}
}

// finish fills in the host's defaults, then settles credentials and trust.
func (l *loader) finish() {
	l.reportAssumed(l.Host)
	if f := l.formats.named(l.Host.Name); f != nil && l.asksAsHost() {
		l.defaultPrompt = f.defaultPrompt()
	}
	for _, s := range l.Servers {
		s.host = l.Host
		s.Required = s.Required || l.Host.AllRequired
		s.StartTimeout = cmp.Or(s.StartTimeout, l.Host.StartTimeout)
		s.CallTimeout = cmp.Or(s.CallTimeout, l.Host.CallTimeout)
		s.RestartBackoff = cmp.Or(s.RestartBackoff, l.Host.RestartBackoff)
		needsPin := l.addCredentials(s)
		s.decideTrust(needsPin)
	}
}
