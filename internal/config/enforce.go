package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An Enforcement sets a policy beside what real hosts do with its servers. A
// host obeys its own files, and sees mcpbench's rules only through serve.
type Enforcement struct {
	config *Config
	wanted *policy.Policy
	agent  string
	// accesses holds, by our name for a server, each way in which a host reaches it.
	accesses map[string][]*access
	// unmatched holds the named host's ways to servers that are none of ours, and
	// matched the names of ours that it has, even if they are off.
	unmatched []*access
	matched   map[string]bool
	addresses addresses
}

func (c *Config) newEnforcement(wanted *policy.Policy, agent string) *Enforcement {
	return &Enforcement{config: c, wanted: wanted, agent: agent, accesses: map[string][]*access{}, matched: map[string]bool{}, addresses: addresses{}}
}

// An access is one way in which a real host reaches a server.
type access struct {
	// host is read from the host's files alone, and rules is its policy.
	host  *Config
	rules *policy.Policy
	// entry is the server in those files: the one itself, or mcpbench serve.
	entry *Server
	// ignored, if set, says why the host does without the project's file.
	ignored *diag.Diagnostic
	// guessed marks an entry that may or may not be the server.
	guessed bool

	// The rest is set if the entry is serve, which knows the server as servedName.
	gateway     *Gateway
	servedRules *policy.Policy
	servedName  string
}

// Enforcement finds the hosts that reach the configuration's servers. It starts nothing.
func (c *Config) Enforcement(profile, agent string) (*Enforcement, error) {
	wanted, err := c.Policy(profile, agent)
	if err != nil {
		return nil, err
	}
	e := c.newEnforcement(wanted, agent)
	if !slices.ContainsFunc(c.Servers, func(s *Server) bool { return s.declared != nil }) {
		return e, nil
	}
	if slices.ContainsFunc(c.Servers, func(s *Server) bool { return s.inHostFile != nil }) {
		e.addOwnHost()
	} else {
		e.addHosts(c.hostSources())
		e.addGuesses()
	}
	return e, nil
}

// Reached reports whether a real host reaches the server, and may do otherwise than the policy says.
func (e *Enforcement) Reached(server string) bool { return len(e.accesses[server]) > 0 }

// addOwnHost adds the host whose files the configuration was read from, unless
// those files are there only for serve to read.
func (e *Enforcement) addOwnHost() {
	c := e.config
	sources := c.hostSources()
	if c.namedFile != "" && !slices.ContainsFunc(sources, func(o Options) bool { return o.File == c.namedFile }) {
		e.addHosts(sources)
		if e.anyAccess(func(a *access) bool { return a.gateway != nil && a.gateway.File == c.namedFile }) {
			return
		}
		clear(e.accesses)
	}
	e.unmatched = nil
	own := Options{Dir: c.source.Dir, File: c.source.File, Host: c.source.Host, Profile: c.source.Profile}
	switch {
	case slices.ContainsFunc(e.wanted.Layers, c.isOwnRule):
		e.addHost(own, e.agent)
	case c.namedFileIgnored != nil:
		e.addWithoutFile(c, own, e.agent)
	}
	// The file may be another host's than the one that was named.
	if slices.ContainsFunc(c.Files, func(f *File) bool { return f.Path == c.namedFile && f.Host != c.Host.Name }) {
		throughFile := maps.Clone(e.accesses)
		clear(e.accesses)
		for _, opts := range sources {
			if opts.Host == c.Host.Name {
				e.addHost(opts, "")
			}
		}
		maps.Copy(throughFile, e.accesses) // where the host has the server, its own entry counts
		e.accesses = throughFile
	}
}

// isOwnRule reports whether a layer has a rule, and is not from a file that the host reads.
func (c *Config) isOwnRule(layer policy.Layer) bool {
	named := c.formats.named(c.Host.Name)
	ofHost := func(f *Format) bool { return strings.HasPrefix(layer.Name, f.Title) && (named == nil || named == f) }
	return !reflect.ValueOf(layer.Rules).IsZero() && !slices.ContainsFunc(c.formats, ofHost)
}

// hostSources returns the options that read the named host, and each which has a
// file in the project, or one that was imported from elsewhere.
func (c *Config) hostSources() (sources []Options) {
	for _, dir := range slices.Compact([]string{c.Dir, project.RootOr(c.Dir)}) {
		sources = append(sources, slices.DeleteFunc(c.formats.InProject(dir), func(o Options) bool { return o.Host == "" })...)
	}
	names := []string{c.Host.Name}
	for _, f := range c.Files {
		names = append(names, f.Host)
	}
	for _, name := range names {
		if c.formats.named(name) != nil && !slices.ContainsFunc(sources, func(o Options) bool { return o.Host == name }) {
			sources = append(sources, Options{Dir: c.Dir, Host: name})
		}
	}
	return sources
}

// addHosts adds the host that was named or, if it reaches no server, all of them.
func (e *Enforcement) addHosts(sources []Options) {
	for _, named := range []bool{true, false} {
		for _, opts := range sources {
			if (opts.Host == e.config.Host.Name) == named {
				e.addHost(opts, "")
			}
		}
		if len(e.accesses) > 0 {
			return
		}
	}
}

func (e *Enforcement) addHost(opts Options, agent string) {
	h := e.addFiles(opts, agent, nil)
	if h != nil && h.namedFileIgnored != nil {
		e.addWithoutFile(h, opts, agent)
	}
}

// addWithoutFile adds what a host reaches while it ignores the project's file, which h was read from.
func (e *Enforcement) addWithoutFile(h *Config, opts Options, agent string) {
	opts.Dir, opts.File, opts.Host = h.launchDir, "", h.Host.Name
	e.addFiles(opts, agent, h.namedFileIgnored)
}

// addFiles adds the servers in a host's files, and returns what it read, or nil.
func (e *Enforcement) addFiles(opts Options, agent string, ignored *diag.Diagnostic) *Config {
	opts.hostOnly, opts.ProjectOnly = true, e.config.source.ProjectOnly
	// A mistake that stops us need not stop the host, so whatever was read counts.
	h, _ := e.config.formats.Inspect(opts)
	if h == nil {
		return nil
	}
	rules := h.hostPolicy(opts.Profile, agent)
	for _, entry := range h.Servers {
		direct := access{host: h, rules: rules, entry: entry, ignored: ignored}
		e.addAccess(&direct, entry, entry.Enabled)
		if g := entry.Gateway(); g != nil && entry.Enabled {
			e.addServed(direct, g)
		}
	}
	return h
}

// addAccess files a way to another configuration's server under our names for it.
func (e *Enforcement) addAccess(a *access, to *Server, enabled bool) {
	ours, named := e.counterparts(to), a.host.Host.Name == e.config.Host.Name
	for _, s := range ours {
		e.matched[s.Name] = e.matched[s.Name] || named
		if enabled {
			e.accesses[s.Name] = append(e.accesses[s.Name], a)
		}
	}
	if named && enabled && ours == nil && to.Gateway() == nil {
		e.unmatched = append(e.unmatched, a)
	}
}

// hostPolicy is Policy for a host, which knows only its own profiles and agents.
func (c *Config) hostPolicy(profile, agent string) *policy.Policy {
	if layersNamed(c.profiles, profile) == nil {
		profile = ""
	}
	if layersNamed(c.agents, agent) == nil && c.unknownAgentRules == nil {
		agent = ""
	}
	p, _ := c.Policy(profile, agent) // both are known
	return p
}

// addServed adds the servers behind an entry that runs serve. One that cannot start offers none.
func (e *Enforcement) addServed(a access, g *Gateway) {
	g.ProjectOnly = e.config.source.ProjectOnly
	served, err := e.config.formats.Load(g.Options)
	if err != nil {
		return
	}
	a.gateway = g
	a.servedRules, err = served.Policy(g.Profile, g.Agent)
	if err != nil {
		return
	}
	for _, behind := range served.Servers {
		through := a
		through.servedName = behind.Name
		if behind.Gateway() == nil {
			e.addAccess(&through, behind, true)
		}
	}
}

// counterparts returns our server of another configuration's server's name or,
// failing that, those that are reached as it is.
func (e *Enforcement) counterparts(other *Server) (same []*Server) {
	c := e.config
	if s := c.Server(other.Name); s != nil && s.declared != nil && (s.declared.Gateway() == nil) == (other.Gateway() == nil) {
		return []*Server{s}
	}
	for _, s := range c.Servers {
		if s.declared != nil && (e.addresses.same(s.declared, &other.Reach) || e.addresses.same(&other.Reach, s.declared)) {
			same = append(same, s)
		}
	}
	return same
}

func (e *Enforcement) anyAccess(match func(*access) bool) bool {
	for _, list := range e.accesses {
		if slices.ContainsFunc(list, match) {
			return true
		}
	}
	return false
}

// decide says what becomes of a call that comes this way.
func (a *access) decide(tool trace.Tool) trace.Decision {
	if a.gateway == nil {
		return a.rules.Decide(a.entry.Name, tool)
	}
	d := a.servedRules.Decide(a.servedName, tool)
	if a.gateway.Defer {
		return d // the host sees no tool's name
	}
	tool.Name = a.servedName + "__" + tool.Name
	if own := a.rules.Decide(a.entry.Name, tool); policy.Looser(d.Action, own.Action) {
		return own
	}
	return d
}

// limits returns those that bind a call which comes this way. No host has any.
func (a *access) limits() policy.Limits {
	return cmp.Or(a.servedRules, &policy.Policy{}).Limits
}
