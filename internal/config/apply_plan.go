package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An applyPlan works out the ServerRules that an Applier is given.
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
	if rules.Add != nil && p.host.Server(rules.Name) != nil { // the new entry may take the place of the user's, and of its lists
		rules.Closed = rules.Closed || hides(own, rules.Name, matching("*"))
		rules.Hide = ordered.Distinct(rules.Hide, rules.HiddenByHost)
	}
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
