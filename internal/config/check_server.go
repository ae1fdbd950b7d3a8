package config

import (
	"errors"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func (k *checker) checkServer(s *Server, toolsOf func(*Server) ([]trace.Tool, error)) {
	for _, entry := range append([]*Server{s}, s.shadows...) {
		k.checkCommittedSecrets(entry)
		k.checkPersonalPaths(entry)
	}
	launch, findings := s.launch()
	k.known = append(k.known, launch.Known...)
	if !s.Enabled {
		return
	}
	x := &Expander{findings: findings}
	if s.Live() {
		s.findMissing(x, launch, project.GitRoot(k.Dir))
		k.checkPinned(s)
	}
	if tools, err := toolsOf(s); tools != nil {
		k.tools[s.Name] = tools
	} else if d := diag.First(err); d != nil {
		x.Stop(d)
	} else if err != nil {
		x.Stop(s.Pos.Errorf("%v", err))
	}
	for _, f := range x.findings {
		if f.Severity == diag.Error && k.cannotStart[s.Name] == nil {
			k.cannotStart[s.Name] = f.Diagnostic()
		}
		if f.Severity == diag.Error && !k.policy.Needs(s.Name) {
			f.Severity = diag.Warning // this profile never starts it
		}
		if f.Kind == awaitsAnswer {
			f.Severity, f.Kind = diag.Warning, OfMachine
		}
		k.findings = append(k.findings, f)
	}
	if !s.Trusted {
		k.noteKind(OfMachine, diag.Warning, s.untrustedError())
	}
}

// findMissing looks for the files that a launch needs. It names them as they
// are written, since a variable in them may hold a secret.
func (s *Server) findMissing(x *Expander, l Launch, root string) {
	if u, err := url.Parse(l.URL); err == nil && u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		for _, h := range s.Headers {
			if h.supplied || redact.SecretName(h.Name) {
				x.Warn(s.URL.Pos.Errorf("the server %q gets its %s header over plain http", s.Name, h.Name).Hintf("use https"))
			}
		}
	}
	s.findMissingOfSandbox(x, l, root)
	if len(l.Argv) == 0 || l.Container != nil {
		return
	}
	if info, err := os.Stat(l.Dir); (err != nil || !info.IsDir()) && isExpanded(l.Dir) {
		x.MissingPath(root, l.Dir, s.Workdir.Pos.Errorf("the workdir %q of %q is not a folder", s.Workdir.V, s.Name).Hintf("a relative path starts at %s", s.BaseDir))
	}
	command, args := s.withoutRecorder()
	s.findMissingScript(x, l, root, args)
	_, err := exec.LookPath(l.Argv[0])
	switch {
	case err == nil, strings.Contains(l.Argv[0], TempReference):
	case errors.Is(err, os.ErrPermission):
		x.Stop(command.Pos.Errorf("the command %q of %q is not executable", command.V, s.Name))
	case strings.Contains(command.V, " ") && len(args) == 0:
		x.Stop(command.Pos.Errorf("the command of %q was not found", s.Name).Hintf("no shell splits it: put the arguments in args"))
	default:
		x.MissingPath(root, l.Argv[0], command.Pos.Errorf("the command %q of %q was not found", command.V, s.Name).Hintf("install it, or give its path"))
	}
}

// findMissingScript looks for the file that an interpreter is given. Another option
// may change the folder or take a value, so the search ends there.
func (s *Server) findMissingScript(x *Expander, l Launch, root string, written []Text) {
	leads := func(word string) bool {
		return interpreter().MatchString(programName(word)) || strings.HasPrefix(word, "--allow-") ||
			slices.Contains([]string{"npx", "tsx", "ts-node", "run", "-y", "-u", "-jar"}, word)
	}
	i := slices.IndexFunc(l.Argv, func(word string) bool { return !leads(word) })
	if i < 1 || len(l.Argv) != len(written)+1 || slices.Contains([]string{"npx", "-y"}, l.Argv[i-1]) || !isExpanded(l.Argv[i]) {
		return
	}
	path := join(l.Dir, l.Argv[i])
	isScript := slices.Contains(strings.Fields(".js .mjs .cjs .ts .mts .py .rb .php .sh .jar .dll"), filepath.Ext(path))
	if _, err := os.Stat(path); !isScript || strings.ContainsAny(l.Argv[i][:1], "-@") || strings.Contains(l.Argv[i], "://") || !errors.Is(err, os.ErrNotExist) {
		return
	}
	d := written[i-1].Pos.Errorf("the script %q of %q was not found", written[i-1].V, s.Name).Hintf("build it, or mend its path")
	if _, err := os.Stat(filepath.Join(root, ".git")); err == nil && belongsTo(root, path) {
		x.Stop(d)
		return
	}
	f := d.Finding(diag.Warning) // a build may yet make it
	f.Kind = OfMachine
	x.add(f)
}

func (s *Server) findMissingOfSandbox(x *Expander, l Launch, root string) {
	if l.Confine != nil {
		if err := l.Confine.Enforceable(); err != nil {
			x.Lack(l.Confine.Pos.Errorf("%v", err))
		}
		written := slices.Concat(s.Confine.Read, s.Confine.Write)
		for i, path := range slices.Concat(l.Confine.Read, l.Confine.Write) {
			if _, err := os.Stat(path); err != nil && isExpanded(path) {
				x.MissingPath(root, path, l.Confine.Pos.Errorf("the path %q that %q is confined to does not exist", written[i], s.Name))
			}
		}
	}
	if l.Container != nil {
		if _, err := l.Container.FindEngine(); err != nil {
			x.Lack(s.Image.Pos.Errorf("%v", err))
		}
		for i, mount := range l.Container.Mounts {
			if _, err := os.Stat(mount.From); err != nil && isExpanded(mount.From) {
				x.MissingPath(root, mount.From, mount.Pos.Errorf("the mount %q of %q does not exist", s.Container.Mounts[i].From, s.Name))
			}
		}
	}
}

func isExpanded(value string) bool { return !strings.Contains(value, "${") }
