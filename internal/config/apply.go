package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// ApplyOptions say which policy is written for which host.
type ApplyOptions struct {
	Host, Profile, Agent string
	// Tools returns the tools of one of a configuration's servers.
	Tools func(*Config, *Server) ([]trace.Tool, error)
}

// An Applier holds the edits that give a host a policy. The format's Apply makes
// them from Servers, and adds only what hides or asks.
type Applier struct {
	Format  *Format
	Servers []*ServerRules
	// Editors hold the edits, not yet saved, to each file that was opened.
	Editors []*doc.Editor
	// Notes say what the host's files cannot carry.
	Notes []string
	// Remaining holds the rules that stay unenforced, since the host runs serve with others.
	Remaining []diag.Finding

	root string
	errs []error
}

// ServerRules are what a policy makes of one server, under the host's name for it.
type ServerRules struct {
	Name string
	// Add, if set, is the entry for a server that the host's project file lacks.
	Add *Portable
	// Off marks a server of which no tool is offered. The rest is then empty.
	Off bool
	// Keep names the tools on offer, Ask those of them that need an approval, and Hide the others.
	Keep, Ask, Hide []string
	// Before holds what the host does with each tool without the edits.
	Before map[string]trace.Decision
	// HiddenByHost names the tools that some file of the host's hides already.
	HiddenByHost []string
	// HideGlobs select more tools to hide, with * alone.
	HideGlobs []string
	// Closed says that a tool which the server adds later is to be hidden.
	Closed bool
}

// Applicable returns an error unless the named host's project files can hold a policy.
func (fs Formats) Applicable(host string) error {
	h, format := fs.Host(host), fs.named(host)
	switch {
	case h == nil:
		return diag.Errorf("there is no host %q", host).Suggest(host, fs.Names())
	case format == nil || format.Apply == nil:
		return diag.Errorf("%s has no project file that mcpbench can write a choice of tools to", h.Title).
			Hintf("have it run mcpbench serve --profile NAME in place of its servers")
	}
	return nil
}

// Apply works out the edits that make a host's project files say what the policy does.
func (c *Config) Apply(opts ApplyOptions) (*Applier, error) {
	if err := c.formats.Applicable(opts.Host); err != nil {
		return nil, err
	}
	wanted, err := c.Policy(opts.Profile, opts.Agent)
	if err != nil {
		return nil, err
	}
	p := &applyPlan{
		Applier: &Applier{Format: c.formats.named(opts.Host), root: project.RootOr(c.Dir)}, opts: opts,
		Enforcement: c.newEnforcement(wanted, opts.Agent),
		tools:       map[string][]trace.Tool{},
	}
	if err := p.readHost(); err != nil {
		return nil, err
	}
	p.addEntries()
	p.addMissing()
	p.addRemaining()
	if err := errors.Join(p.errs...); err != nil {
		return nil, err
	}
	p.Format.Apply(p.Applier)
	return p.Applier, errors.Join(p.errs...)
}

// Edit returns the editor of one of the project's files, named with slashes.
func (a *Applier) Edit(name string) *doc.Editor {
	path := project.Shown(filepath.Join(a.root, name))
	if i := slices.IndexFunc(a.Editors, func(e *doc.Editor) bool { return e.Path == path }); i >= 0 {
		return a.Editors[i]
	}
	a.Editors = append(a.Editors, doc.Edit(path))
	return a.Editors[len(a.Editors)-1]
}

// Has reports whether the project has a file, named with slashes.
func (a *Applier) Has(name string) bool {
	_, err := os.Stat(filepath.Join(a.root, name))
	return err == nil
}

// Notef tells the user of something that the files do not carry.
func (a *Applier) Notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(a.Notes, note) {
		a.Notes = append(a.Notes, note)
	}
}

// LeaveOut says why a server is not added to the host's file.
func (a *Applier) LeaveOut(server, why string) {
	a.Notef("%s was not added, as %s: add it by hand and apply again, or reach it through mcpbench serve", server, why)
}

type applyPlan struct {
	*Applier
	*Enforcement
	opts ApplyOptions
	// host is read from all the host's files, the user's too.
	host *Config
	// placed holds our servers that the host's project file has.
	placed []*Server
	// others names the servers of that file which are none of ours.
	others []string
	tools  map[string][]trace.Tool
}

func (p *applyPlan) readHost() (err error) {
	source := Options{Dir: p.root, Host: p.opts.Host, AsDiscovered: true, hostOnly: true}
	for _, found := range p.config.formats.InProject(p.root) {
		if found.Host == source.Host {
			source.File = found.File
		}
	}
	p.host, err = p.config.formats.Inspect(source)
	if errors.Is(err, ErrNotFound) {
		p.host, err = &Config{}, nil
	}
	if err == nil && source.File != "" {
		err = p.host.fatalError()
	}
	p.addHost(source, "")
	return err
}

// addEntries adds the rules for each server that the host's project file starts.
func (p *applyPlan) addEntries() {
	for _, entry := range p.host.Servers {
		if entry.Gateway() != nil || entry.inHostFile == nil {
			continue
		}
		ours := p.counterparts(entry)
		if !p.host.inProject(entry.Pos) {
			if ours == nil && entry.Enabled {
				p.Notef("%s also starts %s, from %s, which is no part of the project", p.Format.Title, entry.Name, entry.Pos)
			}
			continue
		}
		p.placed = append(p.placed, ours...)
		if ours == nil && entry.Enabled {
			p.others = append(p.others, entry.Name)
		}
		switch {
		case !entry.Enabled && ours != nil && p.wanted.Needs(ours[0].Name):
			p.Notef("%s stays off (%s: %s)", entry.Name, entry.off.Pos, entry.off.V)
		case !entry.Enabled:
		case ours != nil:
			p.addRules(entry.Name, p.config, ours[0], nil)
		case p.isRuled(entry.Name):
			p.addRules(entry.Name, p.host, entry, nil)
		}
	}
}

// isRuled reports whether a written rule hides or asks about some tool of a server.
func (e *Enforcement) isRuled(server string) bool {
	names, globs := ruleNames(e.wanted, server)
	return slices.ContainsFunc(append(names, globs...), func(name string) bool {
		return slices.ContainsFunc(anyKind(matching(name)), func(tool trace.Tool) bool {
			d := e.wanted.Decide(server, tool)
			return d.Action != policy.Auto && d.Pos.File != ""
		})
	})
}

// addMissing adds the servers that the profile needs, and that the host's project file lacks.
func (p *applyPlan) addMissing() {
	for _, s := range p.config.Servers {
		served := slices.ContainsFunc(p.accesses[s.Name], func(a *access) bool { return a.gateway != nil })
		if slices.Contains(p.placed, s) || served || s.Gateway() != nil {
			continue
		}
		entry, why := p.config.portable(s, p.root)
		switch {
		case !p.wanted.Needs(s.Name) && !p.Reached(s.Name):
		case p.Reached(s.Name) && p.Format.ProjectRules != "":
			// The user's own entry starts it, and a file of rules alone can speak of that.
			p.addRules(p.accesses[s.Name][0].entry.Name, p.config, s, nil)
		case why != "":
			p.LeaveOut(s.Name, why)
		default:
			p.addRules(s.Name, p.config, s, entry)
			if p.others != nil {
				p.Notef("%s is new to %s: if it is the same server as %s, which gets none of its rules, keep one entry, named %[1]s", s.Name, p.Format.Title, strings.Join(p.others, " or "))
			}
		}
	}
}

// addRules decides each tool of a server of cfg, which the host knows by name.
func (p *applyPlan) addRules(name string, cfg *Config, s *Server, add *Portable) {
	rules := &ServerRules{Name: name, Add: add, Off: !p.wanted.Needs(s.Name), Before: map[string]trace.Decision{}}
	p.Servers = append(p.Servers, rules)
	if rules.Off {
		return
	}
	tools, err := p.opts.Tools(cfg, s)
	if err != nil && cfg == p.host && !s.Trusted {
		err = s.untrustedError().Hintf("read its definition, then run: mcpbench trust --config %s", s.Pos.File)
	}
	if err != nil {
		p.errs = append(p.errs, err)
		return
	}
	p.tools[s.Name] = tools
	own := p.host.hostPolicy("", "")
	for _, tool := range tools {
		wanted, now := p.wanted.Decide(s.Name, tool), own.Decide(name, tool)
		rules.Before[tool.Name] = now
		if wanted.Action == policy.Deny {
			rules.Hide = append(rules.Hide, tool.Name)
			p.noteShared(wanted)
			continue
		}
		if now.Action == policy.Deny {
			p.Notef("%s stays hidden, by %s", trace.ToolName(s.Name, tool.Name), now.Source())
			continue
		}
		rules.Keep = append(rules.Keep, tool.Name)
		// A host's own default needs no rule.
		if wanted.Action == policy.Ask && (wanted.Rule != now.Rule || wanted.Pos.Line != now.Pos.Line) {
			rules.Ask = append(rules.Ask, tool.Name)
		}
	}
	p.addUnlisted(rules, s, own)
}

// addUnlisted adds what the rules say of the tools that a server does not have now.
func (p *applyPlan) addUnlisted(rules *ServerRules, s *Server, own *policy.Policy) {
	hides := func(in *policy.Policy, server, name string) bool {
		return !slices.ContainsFunc(anyKind(name), func(t trace.Tool) bool { return in.Decide(server, t).Action != policy.Deny })
	}
	hostNames, _ := ruleNames(own, rules.Name)
	for _, name := range hostNames {
		if hides(own, rules.Name, name) {
			rules.HiddenByHost = append(rules.HiddenByHost, name)
		}
	}
	names, globs := ruleNames(p.wanted, s.Name)
	rules.Closed = hides(p.wanted, s.Name, matching("*"))
	for _, name := range names {
		if !rules.Closed && hides(p.wanted, s.Name, name) && !slices.Contains(rules.Hide, name) {
			rules.Hide = append(rules.Hide, name)
		}
	}
	for _, glob := range globs[1:] {
		kept := func(name string) bool { return policy.MatchText(glob, name) }
		if !strings.ContainsAny(glob, `?[\`) && hides(p.wanted, s.Name, matching(glob)) && !slices.ContainsFunc(rules.Keep, kept) {
			rules.HideGlobs = append(rules.HideGlobs, glob)
		}
	}
	denied := func(t trace.Tool) bool { return p.wanted.Decide(s.Name, t).Action == policy.Deny }
	if !rules.Closed && slices.ContainsFunc(anyKind(matching("*")), denied) {
		p.Notef("%s cannot hide a class of tools, so apply again when %s gains one", p.Format.Title, rules.Name)
	}
}

// noteShared tells when a rule that is not the project's goes into a file that everyone shares.
func (p *applyPlan) noteShared(d trace.Decision) {
	if i := slices.IndexFunc(p.config.Files, func(f *File) bool { return f.Pos.File == d.Pos.File }); i >= 0 && p.config.Files[i].Scope.Shared() {
		p.Notef("%s is the %s's rule, and will bind everyone who has the project", d.Source(), p.config.Files[i].Scope)
	}
}

// addRemaining adds what no edit mends: limits, and a gateway with other rules.
func (p *applyPlan) addRemaining() {
	for _, g := range p.Gaps(p.tools) {
		if g.access.gateway != nil {
			p.Remaining = append(p.Remaining, g.Finding())
		}
	}
	for _, d := range p.config.idleDenies(p.tools) {
		p.Notef("%v: %s; %s", d.Pos, d.Message, d.Hint)
	}
	for _, layer := range p.wanted.Layers {
		at := cmp.Or(layer.Tokens.Result.Pos, layer.Tokens.Session.Pos)
		if len(layer.Rates) > 0 {
			at = layer.Rates[0].Pos
		}
		if at.Line > 0 && len(p.Servers) > 0 {
			p.Notef("%s has no rate limits or token limits (%v): only mcpbench serve keeps them", p.Format.Title, at)
		}
	}
}
