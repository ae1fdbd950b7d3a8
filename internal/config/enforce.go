package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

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
}

// An access is one way in which a real host reaches a server.
type access struct {
	// host is read from the host's files alone, and rules is its policy.
	host  *Config
	rules *policy.Policy
	// entry is the server in those files: the one itself, or mcpbench serve.
	entry *Server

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
	e := &Enforcement{config: c, wanted: wanted, agent: agent, accesses: map[string][]*access{}}
	if !slices.ContainsFunc(c.Servers, func(s *Server) bool { return s.declared != nil }) {
		return e, nil
	}
	if slices.ContainsFunc(c.Servers, func(s *Server) bool { return s.inHostFile != nil }) {
		e.addOwnHost()
	} else {
		e.addHosts(c.hostSources())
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
	if slices.ContainsFunc(e.wanted.Layers, c.isOwnRule) {
		e.addHost(Options{Dir: c.source.Dir, File: c.source.File, Host: c.source.Host, Profile: c.source.Profile}, e.agent)
	}
}

// isOwnRule reports whether a layer has a rule, and is not from a host's file.
func (c *Config) isOwnRule(layer policy.Layer) bool {
	ofHost := func(f *Format) bool { return strings.HasPrefix(layer.Name, f.Title) }
	return !reflect.ValueOf(layer.Rules).IsZero() && !slices.ContainsFunc(c.formats, ofHost)
}

// hostSources returns the options that read each host which has a file in the
// project, or one that was imported from elsewhere.
func (c *Config) hostSources() (sources []Options) {
	for _, dir := range slices.Compact([]string{c.Dir, project.RootOr(c.Dir)}) {
		sources = append(sources, slices.DeleteFunc(c.formats.InProject(dir), func(o Options) bool { return o.Host == "" })...)
	}
	for _, f := range c.Files {
		if c.formats.named(f.Host) != nil && !slices.ContainsFunc(sources, func(o Options) bool { return o.Host == f.Host }) {
			sources = append(sources, Options{Dir: c.Dir, Host: f.Host})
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
	opts.hostOnly, opts.ProjectOnly = true, e.config.source.ProjectOnly
	// A mistake that stops us need not stop the host, so whatever was read counts.
	h, _ := e.config.formats.Inspect(opts)
	if h == nil {
		return
	}
	rules := h.hostPolicy(opts.Profile, agent)
	for _, entry := range h.Servers {
		if !entry.Enabled {
			continue
		}
		direct := access{host: h, rules: rules, entry: entry}
		for _, s := range e.config.counterparts(entry) {
			e.accesses[s.Name] = append(e.accesses[s.Name], &direct)
		}
		if g := entry.Gateway(); g != nil {
			e.addServed(direct, g)
		}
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
		for _, s := range e.config.counterparts(behind) {
			through := a
			through.servedName = behind.Name
			if behind.Gateway() == nil {
				e.accesses[s.Name] = append(e.accesses[s.Name], &through)
			}
		}
	}
}

// counterparts returns our server of another configuration's server's name or,
// failing that, those that are reached as it is.
func (c *Config) counterparts(other *Server) (same []*Server) {
	if s := c.Server(other.Name); s != nil && s.declared != nil && (s.declared.Gateway() == nil) == (other.Gateway() == nil) {
		return []*Server{s}
	}
	for _, s := range c.Servers {
		if s.declared != nil && (s.declared.sameAs(&other.Reach) || other.sameAs(s.declared)) {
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
