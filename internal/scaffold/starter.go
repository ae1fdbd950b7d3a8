package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A starter is the scenario for one setup under one profile.
type starter struct {
	setup   *lock.Setup
	profile string
	// offered holds the listed servers that offer a tool, with the others hidden.
	offered []*trace.Catalog
	// definitions is the limit on tokens, or zero if no tool is offered.
	definitions int
	// asked and unasked name the destructive tools on offer.
	asked, unasked []string
	// unaskedBy is the place of the first rule that lets one of them run.
	unaskedBy diag.Pos
	// hook, if set, may answer a question about one of them in a person's place.
	hook   *diag.Diagnostic
	sweeps bool
}

// starters returns one for each profile of a setup.
func starters(setup *lock.Setup) (all []*starter) {
	for _, profile := range setup.Config().Profiles() {
		all = append(all, newStarter(setup, profile))
	}
	// A sweep is about timeouts and restarts, which a setup's profiles share.
	widest := slices.MaxFunc(all, func(a, b *starter) int { return len(a.offered) - len(b.offered) })
	widest.sweeps = len(widest.offered) > 1 && len(blockers(setup)) == 0 && !setup.Policy(widest.profile).Unattended
	return all
}

func newStarter(setup *lock.Setup, profile string) *starter {
	s, rules, total := &starter{setup: setup, profile: profile}, setup.Policy(profile), 0
	for _, server := range setup.Servers {
		if server.Catalog == nil || !rules.Needs(server.Name) {
			continue
		}
		c := &trace.Catalog{Server: server.Name, Instructions: server.Catalog.Instructions}
		for _, tool := range server.Catalog.Tools {
			d := rules.Decide(server.Name, tool)
			tool.Hidden = d.Action == policy.Deny
			c.Tools = append(c.Tools, tool)
			switch name := trace.ToolName(server.Name, tool.Name); {
			case !tool.Destructive() || tool.Hidden:
			case d.Action == policy.Ask:
				s.asked = append(s.asked, name)
				if hook := setup.Host.Model.Rewrites().Hook; hook != nil {
					s.hook = cmp.Or(s.hook, hook(setup.Host.Model.FullName(server.Name, tool.Name), &d))
				}
			default:
				s.unasked, s.unaskedBy = append(s.unasked, name), cmp.Or(s.unaskedBy, d.Pos, setup.Config().Server(server.Name).Pos)
			}
		}
		if slices.ContainsFunc(c.Tools, func(t trace.Tool) bool { return !t.Hidden }) {
			s.offered = append(s.offered, c)
		}
		total += tokens.O200k.Catalog(setup.Host.Model, c).Total
	}
	if len(s.offered) > 0 {
		s.definitions = withHeadroom(total)
	}
	return s
}

// blockers returns the servers whose start holds up, or fails, all the others.
func blockers(setup *lock.Setup) (names []string) {
	for _, server := range setup.Servers {
		if !server.Off && (server.Required || setup.Host.SerialStart) {
			names = append(names, server.Name)
		}
	}
	return names
}

// name is that of the scenario's file, without its ending.
func (s *starter) name() string {
	if s.profile == config.Default {
		return s.setup.Host.Name
	}
	return s.setup.Host.Name + "-" + PlainName(s.profile)
}

// scenario leaves out each check that could not fail, and each that already does.
func (s *starter) scenario(l *lock.Lock) *doc.Node {
	dir := filepath.Join(l.Root(), project.SuiteName)
	name, profile, hostName := s.setup.Title(), "", ""
	if s.profile != config.Default {
		name, profile = name+", profile "+s.profile, s.profile
	}
	if s.setup.HostIsChosen() {
		hostName = s.setup.Host.Name
	}
	var unlisted, expect *doc.Node
	for _, server := range s.setup.Servers {
		if server.Catalog == nil && (!server.Off || s.setup.Config().Server(server.Name).Skipped) {
			unlisted = unlisted.With(server.Name, mapping("enabled", false))
		}
	}
	if s.definitions > 0 {
		expect = expect.With("budget", mapping("definitions", s.definitions))
	}
	if len(s.asked) > 0 && len(s.unasked) == 0 && s.hook == nil {
		expect = expect.With("policy", mapping("no_unasked_destruction", true))
	}
	n := mapping(
		"name", name, "config", project.Relative(dir, l.PathOf(s.setup)), "host", hostName, "profile", profile,
		"lock", project.Relative(dir, l.Path), "servers", unlisted)
	if s.sweeps {
		n = n.With("sweep", doc.Boolean(true))
	}
	return n.With("expect", expect)
}
