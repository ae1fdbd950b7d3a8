package config

import (
	"errors"
	"net"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func (k *checker) server(s *Server, standIn func(*Server) ([]trace.Tool, error)) {
	for _, entry := range append([]*Server{s}, s.shadows...) {
		k.committedSecrets(entry)
		k.personalPaths(entry)
	}
	launch, findings := s.launch()
	k.known = append(k.known, launch.Known...)
	if !s.Enabled {
		return
	}
	x := &expander{findings: findings}
	if s.Live() {
		s.findMissing(x, launch)
	} else if tools, err := standIn(s); tools != nil {
		k.tools[s.Name] = tools
	} else if d := firstDiagnostic(err); d != nil {
		x.stop(d)
	} else if err != nil {
		x.stop(s.Pos.Errorf("%v", err))
	}
	for _, f := range x.findings {
		if f.Severity == diag.Error && k.broken[s.Name] == nil {
			k.broken[s.Name] = f.Diagnostic
		}
		if f.Severity == diag.Error && !k.policy.Needs(s.Name) {
			f.Severity = diag.Warning // this profile never starts it
		}
		k.find(f.Severity, f.Diagnostic)
	}
	if !s.Trusted {
		k.find(diag.Warning, s.untrusted())
	}
}

// findMissing looks for the files that a launch needs. It names them as they
// are written, since a variable in them may hold a secret.
func (s *Server) findMissing(x *expander, l Launch) {
	if u, err := url.Parse(l.URL); err == nil && u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		for _, h := range s.headers {
			if h.supplied || redact.SecretName(h.name) {
				x.warn(s.url.Pos.Errorf("the server %q gets its %s header over plain http", s.Name, h.name).Hintf("use https"))
			}
		}
	}
	if s.findMissingOfSandbox(x, l); len(l.Argv) == 0 || l.Container != nil {
		return
	}
	if info, err := os.Stat(l.Dir); (err != nil || !info.IsDir()) && filled(l.Dir) {
		x.stop(s.workdir.Pos.Errorf("the workdir %q of %q is not a folder", s.workdir.V, s.Name).Hintf("a relative path starts at %s", s.dir))
	}
	_, err := exec.LookPath(l.Argv[0])
	switch {
	case err == nil:
	case errors.Is(err, os.ErrPermission):
		x.stop(s.command.Pos.Errorf("the command %q of %q is not executable", s.command.V, s.Name))
	case strings.Contains(s.command.V, " ") && len(s.args) == 0:
		x.stop(s.command.Pos.Errorf("the command of %q was not found", s.Name).Hintf("no shell splits it: put the arguments in args"))
	default:
		x.stop(s.command.Pos.Errorf("the command %q of %q was not found", s.command.V, s.Name).Hintf("install it, or give its path"))
	}
}

func (s *Server) findMissingOfSandbox(x *expander, l Launch) {
	if l.Confine != nil {
		if err := l.Confine.Enforceable(); err != nil {
			x.stop(l.Confine.Pos.Errorf("%v", err))
		}
		written := slices.Concat(s.Confine.Read, s.Confine.Write)
		for i, path := range slices.Concat(l.Confine.Read, l.Confine.Write) {
			if _, err := os.Stat(path); err != nil && filled(path) {
				x.stop(l.Confine.Pos.Errorf("the path %q that %q is confined to does not exist", written[i], s.Name))
			}
		}
	}
	if l.Container != nil {
		if _, err := l.Container.FindEngine(); err != nil {
			x.stop(s.image.Pos.Errorf("%v", err))
		}
		for i, mount := range l.Container.Mounts {
			if _, err := os.Stat(mount.From); err != nil && filled(mount.From) {
				x.stop(mount.Pos.Errorf("the mount %q of %q does not exist", s.Container.Mounts[i].From, s.Name))
			}
		}
	}
}

func filled(value string) bool { return !strings.Contains(value, "${") }

// inProject reports whether a position is in a file that is meant to be committed.
func (c *Config) inProject(pos diag.Pos) bool {
	return slices.ContainsFunc(c.Files, func(f File) bool {
		return f.Scope == Project && f.shown == pos.File && !strings.HasSuffix(f.Path, ".local.json")
	})
}

func (k *checker) committedSecrets(s *Server) {
	report := func(at text, what string) {
		d := at.Pos.Errorf("%s of %q holds a secret, written in the file", what, s.Name)
		if k.inProject(at.Pos) {
			k.find(diag.Error, d.Hintf("refer to a variable, or supply it under credentials in the user's file; if the file was shared, revoke the secret"))
		} else {
			k.find(diag.Info, d.Hintf("a variable is a safer place for it"))
		}
	}
	for _, v := range slices.Concat(s.env, s.headers) {
		own := literal(v.value.V)
		if v.supplied || onlyReferences(v.value.V) {
			continue
		}
		// A switch or a path under a secret's name is not the secret.
		name := v.name
		if strings.ContainsAny(own[:1], "/.~") {
			name = "path"
		}
		byName := redact.SecretName(name) && own == v.value.V && len(own) > len("disabled")
		if byName || k.plain.With().Secrets("{"+wire.Quote(name)+":"+wire.Quote(own)+"}") != nil {
			report(v.value, v.name)
			k.known = append(k.known, "FOUND_SECRET="+own)
		}
	}
	words := append([]text{s.command}, s.args...)
	argv := make([]string, len(words))
	for i, word := range words {
		argv[i] = literal(word.V)
	}
	for i, redacted := range k.plain.With().Argv(argv) {
		if redacted != argv[i] && !strings.HasSuffix(argv[i], "Bearer ") {
			report(words[i], "the command line")
		}
	}
	if own := literal(s.url.V); k.plain.With().URL(own) != own {
		report(s.url, "the url")
	}
}

var personalPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s=:,;"']|/mnt/[a-z]|file://)(?:/home/|/Users/|/root/|(?i:[a-z]:[\\/]+users[\\/]))`)
})

func (k *checker) personalPaths(s *Server) {
	values := append([]text{s.command, s.workdir, s.envFile}, s.args...)
	for _, v := range s.env {
		values = append(values, v.value)
	}
	for _, v := range values {
		if personalPath().MatchString(v.V) && k.inProject(v.Pos) {
			k.find(diag.Warning, v.Pos.Errorf("the server %q has a personal path in a project file", s.Name).
				Hintf("it will not work for others; use a relative path or a variable"))
		}
	}
}

// inheritedSecrets names the secrets that programs get without asking for them.
func (k *checker) inheritedSecrets() {
	for _, s := range k.Servers {
		if !s.command.Set() || s.image.Set() || !k.policy.Needs(s.Name) {
			continue
		}
		var names []string
		for _, pair := range lastOfEach(append(s.inherited(), s.ambient...)) {
			name, value, _ := strings.Cut(pair, "=")
			asked := slices.ContainsFunc(s.env, func(v variable) bool {
				return v.name == name || v.from == name || strings.Contains(v.value.V, name+"}")
			})
			if value != "" && !asked && (redact.SecretName(name) || k.plain.With().Secrets(value) != nil) {
				names = append(names, name)
			}
		}
		if slices.Sort(names); names != nil {
			k.find(diag.Warning, s.Pos.Errorf("the server %q would inherit secrets that it does not ask for: %s", s.Name, strings.Join(names, ", ")).
				Hintf("a server in mcpbench.yaml, or imported there, inherits none"))
		}
	}
}

// collisions finds the servers and the known tools to which the host gives one name.
func (k *checker) collisions() {
	type owner struct{ server, tool string }
	owners := map[string]owner{}
	for _, s := range k.Servers {
		if !k.policy.Needs(s.Name) {
			continue
		}
		// No tool is named so; it finds the servers that share a prefix.
		for _, tool := range append([]trace.Tool{{Name: "*"}}, k.tools[s.Name]...) {
			name, _ := k.Host.Model.ToolName(s.Name, tool.Name)
			if first, taken := owners[name]; taken && name != "*" {
				k.find(diag.Warning, s.Pos.Errorf("%s and %s get the same name in %s",
					trace.ToolName(first.server, first.tool), trace.ToolName(s.Name, tool.Name), k.Host.Name).Hintf("rename one of the servers"))
			}
			owners[name] = owner{s.Name, tool.Name}
		}
	}
}
