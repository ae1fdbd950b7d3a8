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
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// Survey reads the project as it is now, and starts nothing. It covers the files
// that the project has, those that the lock has, and any that are named. Its
// servers have the tools that the lock gives them, until List is called.
func (l *Lock) Survey(named ...config.Options) *Lock {
	now := &Lock{Path: l.Path, Unread: hosts.All.UnreadIn(l.Root())}
	sources := slices.Concat(hosts.All.InRepository(l.Root()), named)
	for _, s := range l.Setups {
		if _, err := os.Stat(l.PathOf(s)); err == nil {
			sources = append(sources, l.Options(s))
		}
	}
	for _, opts := range sources {
		s := now.survey(opts)
		if now.setup(s) != nil {
			continue
		}
		locked := cmp.Or(l.setup(s), &Setup{})
		for _, server := range s.Servers {
			if was := locked.Server(server.Name); was != nil && !server.Off {
				server.Catalog, server.Others = was.Catalog, was.Others
			}
		}
		s.decide(now)
		if l.setup(s) != nil || !s.empty() {
			now.Setups = append(now.Setups, s)
		}
	}
	slices.SortFunc(now.Setups, func(a, b *Setup) int {
		return cmp.Or(strings.Compare(a.File, b.File), strings.Compare(a.Host.Name, b.Host.Name))
	})
	return now
}

// empty reports whether the setup has no server, rule or secret.
func (s *Setup) empty() bool {
	return s.err == nil && len(s.Servers) == 0 && len(s.Redact)+len(s.Settings) == 0 && len(s.Profiles) == 1 && len(s.Profiles[0].Decisions) == 1 &&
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
	for _, server := range s.config.Servers {
		s.Servers = append(s.Servers, &Server{
			Name: server.Name, Reach: s.config.WrittenWhole(server), Off: !server.Enabled, Required: server.Required,
			StartTimeout: server.StartTimeout, CallTimeout: server.CallTimeout, pos: server.Pos,
		})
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

// agentPrefix sets an agent's rules apart from a profile of the same name.
const agentPrefix = "agent "

// decide works out what each profile does with each tool.
func (s *Setup) decide(l *Lock) {
	if s.err != nil {
		return
	}
	s.Profiles = nil
	add := func(name, profile, agent string) {
		rules, _ := s.config.Policy(profile, agent) // the names are the configuration's own
		if s.profile(name) == nil {
			s.Profiles = append(s.Profiles, &Profile{Name: name, Decisions: s.decisions(l, rules), Limits: rules.Limits, policy: rules, pos: s.pos})
		}
	}
	for _, name := range append(s.config.Profiles(), config.Default) {
		add(name, name, "")
	}
	for _, name := range s.config.Agents() {
		add(agentPrefix+name, "", name)
	}
	slices.SortFunc(s.Profiles, func(a, b *Profile) int { return strings.Compare(a.Name, b.Name) })
}

type fullName struct{ server, tool string }

// names returns each tool, and each pattern as if it were a tool's name. So a
// rule shows in the lock even while no tool falls under it.
func (s *Setup) names(rules *policy.Policy) map[fullName]bool {
	names := map[fullName]bool{{"*", "*"}: true}
	for _, server := range s.Servers {
		names[fullName{server.Name, "*"}] = true
		for _, tool := range server.tools() {
			names[fullName{server.Name, tool.Name}] = true
		}
	}
	for _, layer := range rules.Layers {
		patterns := layer.Patterns()
		for _, prompt := range layer.Prompts {
			patterns = append(patterns, prompt.Pattern)
		}
		for _, p := range patterns {
			reached := false
			for _, server := range s.Servers {
				if p.Reaches(server.Name) && (layer.Server == "" || layer.Server == server.Name) {
					names[fullName{server.Name, p.Tool()}], reached = true, true
				}
			}
			if !reached && layer.Server == "" {
				names[fullName{p.Server(), p.Tool()}] = true
			}
		}
	}
	return names
}

func (s *Setup) decisions(l *Lock, rules *policy.Policy) []Decision {
	names, patterns := s.names(rules), map[string][]string{}
	for n := range names {
		if server := s.Server(n.server); server != nil && server.Catalog == nil {
			patterns[n.server] = append(patterns[n.server], n.tool)
		}
	}
	for server, own := range patterns {
		for _, tool := range unknownTools(own) {
			names[fullName{server, tool}] = true
		}
	}
	var all []Decision
	for n := range names {
		if server := s.Server(n.server); server != nil && server.Off {
			continue
		}
		d := rules.Decide(n.server, s.Server(n.server).tool(n.tool))
		decision := Decision{Server: n.server, Tool: n.tool, Action: d.Action}
		if d.Pos.Line > 0 && l.relative(d.Pos.File) != s.File {
			decision.By = l.relative(d.Pos.File)
		}
		all = append(all, decision)
	}
	slices.SortFunc(all, func(a, b Decision) int {
		return cmp.Or(strings.Compare(a.Server, b.Server), strings.Compare(a.Tool, b.Tool))
	})
	return all
}

// Err returns what kept a survey from reading any of the project's files.
func (l *Lock) Err() error {
	var errs []error
	for _, s := range l.Setups {
		errs = append(errs, s.err)
	}
	return errors.Join(errs...)
}
