package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
)

// A loader builds a Config one layer at a time, from the top.
type loader struct {
	*Config
	opts Options
	cwd  string
	errs []error

	credentials doc.Map[Credentials]
	// narrowing layers go after the project's, so that they cannot fix a default early.
	narrowing []policy.Layer
	// loose patterns come from above, and may be meant for another project.
	loose []policy.Pattern
	// configured is set once the project's layer is there.
	configured bool
}

// Inspect is Load for check: it fails only on a file that cannot be read or
// decoded, and keeps other mistakes as findings. Its Config must not be run.
func Inspect(opts Options) (*Config, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	opts.Dir, opts.File = cmp.Or(join(cwd, opts.Dir), cwd), join(cwd, opts.File)
	l := &loader{Config: &Config{Host: host.Builtin, Dir: opts.Dir}, opts: opts, cwd: cwd}
	if opts.Host != "" {
		if l.Host = host.Named(opts.Host); l.Host == nil {
			return nil, diag.Errorf("there is no host %q", opts.Host).Suggest(opts.Host, host.Names())
		}
	}
	l.shared(Organisation, organisationDir())
	l.shared(User, userDir())
	sharedServers, sharedLayers := slices.Clone(l.Servers), len(l.layers)
	l.project()
	l.layers = append(l.layers, l.narrowing...)
	if err := errors.Join(l.errs...); err != nil {
		return nil, err
	}
	if opts.Inline != nil {
		l.inline(opts.Inline)
	}
	l.followCopies(sharedServers, sharedLayers)
	l.flags(opts.Flags)
	l.checkPatterns()
	l.finish()
	return l.Config, errors.Join(l.errs...)
}

func (l *loader) fail(err error) bool {
	if err != nil {
		l.errs = append(l.errs, err)
	}
	return err != nil
}

// Either name will do: a policy must not go unread for being in the other one.
var sharedNames = []string{"config.yaml", project.ConfigName}

// shared reads the organisation's or the user's layer.
func (l *loader) shared(scope Scope, dir string) {
	for _, name := range sharedNames {
		l.ours(l.open(in(dir, name), scope, host.Builtin.Name), false)
	}
}

// project reads the named file, the named host's files, or whatever the project has.
func (l *loader) project() {
	inline := l.opts.Inline != nil && len(l.opts.Inline.Servers)+len(l.opts.Inline.Import) > 0
	root, inProject := project.Root(l.opts.Dir)
	if inProject {
		l.Dir = root
	}
	switch {
	case slices.ContainsFunc(l.Files, func(f File) bool { return f.Path == l.opts.File && f.Host == host.Builtin.Name }):
		return // it has been read as the user's or the organisation's
	case l.opts.File != "":
		l.namedFile()
		return
	case l.Host != host.Builtin:
		if l.hostFiles(formatOf(l.Host.Name)) || inline {
			return
		}
	case inline:
		// A scenario that brings its servers gives the same result on every machine.
		l.Servers = nil
		return
	}
	if f := l.open(filepath.Join(l.Dir, project.ConfigName), Project, host.Builtin.Name); f != nil {
		l.ours(f, true)
	} else if l.Host == host.Builtin {
		l.discover()
	}
	if !l.configured && len(l.Servers) == 0 && len(l.errs) == 0 {
		l.nothingFound()
	}
}

// ErrNotFound is Load's error, wrapped, when there is no configuration at all.
var ErrNotFound = errors.New("no configuration found")

// ours adds a mcpbench.yaml, if f is not nil, as the next layer.
func (l *loader) ours(f *file, discovered bool) {
	var spec Spec
	if f == nil || l.tooMany(f.root.Get("servers")) || l.fail(doc.Decode(f.root, &spec)) {
		return
	}
	l.imports(&spec, f.scope, discovered)
	for _, e := range spec.Servers {
		l.reject(e.V.check(e.Key, e.Pos, false)...)
		s := newServer(e.Key, e.Pos, f.scope)
		s.discovered = discovered
		e.V.reachOf(s, filepath.Dir(f.path))
		e.V.settingsOf(s)
		l.add(s)
	}
	if discovered {
		l.keepDefaults(spec.Policy)
	}
	l.rules(&spec, f.scope)
	l.configured = l.configured || f.scope == Project
}

// tooMany refuses a table of servers that is far beyond any real use.
func (l *loader) tooMany(table *doc.Node) bool {
	const most = 2000
	return table != nil && len(table.Members)+len(table.Items) > most &&
		l.fail(table.Pos.Errorf("there are more servers than the limit of %d", most))
}

// add puts a server in place of any other of its name.
func (c *Config) add(s *Server) {
	i := c.index(s.Name)
	if i < 0 {
		c.Servers = append(c.Servers, s)
		return
	}
	s.shadows = slices.Concat(s.shadows, c.Servers[i:i+1], c.Servers[i].shadows)
	c.Servers[i] = s
}

// rules adds all of a spec but its servers.
func (l *loader) rules(spec *Spec, scope Scope) {
	shared := scope.shared()
	layer := func(name string, rules policy.Rules, narrows bool) policy.Layer {
		l.reject(rules.Check()...)
		if shared {
			l.loose = append(l.loose, rules.Patterns()...)
		} else {
			l.patterns = append(l.patterns, rules.Patterns()...)
		}
		return policy.Layer{Name: name, Rules: rules, Narrows: narrows, Firm: scope == Organisation}
	}
	l.layers = append(l.layers, layer(string(scope)+" policy", spec.Policy, scope == Scenario && l.configured))
	for _, e := range spec.Profiles {
		l.profiles = append(l.profiles, doc.Entry[policy.Layer]{Key: e.Key, Pos: e.Pos, V: layer("profile "+e.Key, e.V, true)})
	}
	for _, e := range spec.Agents {
		l.agents = append(l.agents, doc.Entry[policy.Layer]{Key: e.Key, Pos: e.Pos, V: layer("agent "+e.Key, e.V, true)})
	}
	l.Redact = l.Redact.Merge(spec.Redact)
	if shared {
		l.credentials = append(l.credentials, spec.Credentials...)
	} else if len(spec.Credentials) > 0 {
		l.reject(spec.Credentials[0].Pos.Errorf("credentials do not belong in a %s file", scope).
			Hintf("move them to %s", cmp.Or(in(userDir(), "config.yaml"), "the user's file")))
	}
}

// dirOf returns the folder of the file that holds a position.
func (l *loader) dirOf(pos diag.Pos) string {
	if pos.File == "" {
		return l.opts.Dir
	}
	return filepath.Dir(join(l.cwd, pos.File))
}

func (l *loader) inline(spec *Spec) {
	l.narrowing = nil
	l.imports(spec, Scenario, false)
	for _, e := range spec.Servers {
		s := l.Server(e.Key)
		l.reject(e.V.check(e.Key, e.Pos, s != nil)...)
		standIn := e.V.Replay.Set() || e.V.Fake.Set()
		switch {
		case s == nil:
			s = newServer(e.Key, e.Pos, Scenario)
			l.add(s)
			e.V.reachOf(s, l.dirOf(e.Pos))
		case standIn && l.opts.Live || len(e.V.ways()) == 0:
		case standIn:
			e.V.reachOf(s, l.dirOf(e.Pos))
		case (s.Confine != nil || s.image.Set()) && e.V.Command.Set() && e.V.Confine == nil && !e.V.Image.Set():
			l.reject(e.Pos.Errorf("this would run the server %q outside its sandbox", e.Key).Hintf("give it confine or an image here too"))
		default:
			s.Pos, s.Scope, s.discovered = e.Pos, Scenario, false
			e.V.reachOf(s, l.dirOf(e.Pos))
		}
		e.V.settingsOf(s)
	}
	l.rules(spec, Scenario)
	l.layers = append(l.layers, l.narrowing...)
}

func (l *loader) flags(flags Flags) {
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
		if s.enable(); s.barred {
			l.fail(s.off.Pos.Errorf("the server %q cannot be enabled: %s", name, s.off.V))
		}
	}
	for _, name := range flags.Disable {
		s := server("--disable", name)
		s.disable(diag.Pos{File: "--disable"}, "disabled for this run")
		s.Skipped = false // it is now off by choice
	}
	patterns := func(flag string, texts []string) (list doc.At[[]policy.Pattern]) {
		for _, t := range texts {
			list.Pos = diag.Pos{File: flag}
			if p, err := policy.PatternAt(list.Pos, t); !l.fail(err) {
				list.V, l.patterns = append(list.V, p), append(l.patterns, p)
			}
		}
		return list
	}
	rules := policy.Rules{Allow: patterns("--allow", flags.Allow), Deny: patterns("--deny", flags.Deny).V}
	l.layers = append(l.layers, policy.Layer{Name: "the run's flags", Rules: rules})
	l.granted = patterns("--approve", flags.Approve).V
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
	for _, p := range l.loose {
		if d := unmatched(p); d != nil && diag.Nearest(p.Server(), names) != "" {
			l.alert(diag.Warning, d)
		} else if d != nil {
			l.find(diag.Info, d.Hintf("it has no effect in this project"))
		}
	}
}

// finish fills in the host's defaults, then settles credentials and trust.
func (l *loader) finish() {
	if f := formatOf(l.Host.Name); f != nil && l.asksAsHost() {
		l.fallback = f.prompt()
	}
	for _, s := range l.Servers {
		s.host = l.Host
		s.Required = s.Required || l.Host.AllRequired
		s.StartTimeout = cmp.Or(s.StartTimeout, l.Host.StartTimeout)
		s.CallTimeout = cmp.Or(s.CallTimeout, l.Host.CallTimeout)
		s.RestartBackoff = cmp.Or(s.RestartBackoff, l.Host.RestartBackoff)
		s.judgeTrust(l.supply(s))
	}
}
