package config

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/oauth"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/sandbox"
)

// TracedVariable tells a recorder in a server's command line that mcpbench has
// started it, and already traces the session.
const TracedVariable = "MCPBENCH_TRACED"

// A Launch is a live server with every reference filled in: a program, a URL,
// or a program that serves that URL.
type Launch struct {
	Argv []string
	Dir  string
	// Env is the program's whole environment.
	Env []string
	// Declared is the part of Env that the configuration gives. It is all that
	// belongs inside a container.
	Declared []string
	// Confine, if set, must be enforced, or the program must not start.
	Confine *sandbox.Confine
	// Image, if set, is the container that Argv, which may be empty, runs in.
	// Container is then not nil.
	Image     string
	Container *sandbox.Container

	URL    string
	Header http.Header
	Auth   oauth.Settings

	// Known holds, as NAME=value, every value that went into the above. A
	// redactor must be given them before the server starts.
	Known []string
}

// Launch expands the server's definition by its host's rules. It fails for a
// server that must not start: one that is not trusted, or lacks a variable.
func (s *Server) Launch() (Launch, error) {
	if !s.Trusted {
		return Launch{}, s.untrustedError()
	}
	launch, findings := s.launch()
	var errs []error
	for _, f := range findings {
		if f.Severity == diag.Error {
			// The source line could hold a secret, and this error ends up in traces.
			f.Source = ""
			errs = append(errs, f.Diagnostic())
		}
	}
	return launch, errors.Join(errs...)
}

func (s *Server) launch() (Launch, []diag.Finding) {
	x := &Expander{Lookup: os.LookupEnv}
	var l Launch
	switch {
	case s.Refusal != nil:
		x.Stop(s.Refusal)
	case s.URL.Set():
		s.fillRemote(x, &l)
		s.fillAuth(x, &l)
		if s.startsItsURL() {
			s.fillCommand(x, &l)
			s.fillProgram(x, &l)
		}
	case s.Image.Set():
		s.fillContainer(x, &l)
		s.fillProgram(x, &l)
	case s.Command.Set():
		s.fillCommand(x, &l)
		s.fillProgram(x, &l)
	case s.Live():
		x.Stop(s.Pos.Errorf("the server %q does not say how it is reached", s.Name))
	}
	// Whoever launches a server keeps its own trace, so a recorder would only add a stray session.
	if _, args := s.withoutRecorder(); len(args) < len(s.Args) && len(l.Argv) > len(args) && l.Image == "" {
		l.Argv = l.Argv[len(l.Argv)-len(args)-1:]
		if filepath.Base(l.Argv[0]) != l.Argv[0] {
			l.Argv[0] = join(l.Dir, l.Argv[0])
		}
	} else if s.runsRecorder() {
		l.Env = append(l.Env, TracedVariable+"=1")
	}
	l.Known = slices.Concat(s.HostEnv, l.Declared, x.used, redact.Addresses(l.URL), redact.Addresses(l.Argv...))
	return l, x.findings
}

func (s *Server) fillCommand(x *Expander, l *Launch) {
	locate := join
	if s.ownFormat {
		locate = absolute
	}
	l.Dir = cmp.Or(locate(s.BaseDir, s.expandWord(x, s.Workdir)), s.BaseDir)
	command := s.expandWord(x, s.Command)
	if filepath.Base(command) != command && s.ownFormat {
		command = absolute(s.BaseDir, command)
	} else if filepath.Base(command) != command {
		command = join(l.Dir, command)
	}
	l.Argv = []string{command}
	if s.Confine != nil {
		confine := *s.Confine
		confine.Read, confine.Write = s.paths(x, confine.Pos, confine.Read...), s.paths(x, confine.Pos, confine.Write...)
		l.Confine = &confine
	}
}

func (s *Server) fillContainer(x *Expander, l *Launch) {
	container := *cmp.Or(s.Container, &sandbox.Container{})
	container.Mounts = slices.Clone(container.Mounts)
	for i, mount := range container.Mounts {
		container.Mounts[i].From = s.paths(x, mount.Pos, mount.From)[0]
	}
	l.Image, l.Container, l.Dir = x.Expand(s.Image, s.Resolve), &container, s.BaseDir
	if s.Command.Set() {
		l.Argv = []string{x.Expand(s.Command, s.Resolve)}
	}
}

func (s *Server) paths(x *Expander, pos diag.Pos, paths ...string) (full []string) {
	for _, path := range paths {
		path = x.Expand(Text{V: path, Pos: pos}, s.Resolve)
		if path == "" {
			x.Stop(pos.Errorf("a path here is empty"))
		}
		full = append(full, absolute(s.BaseDir, path))
	}
	return full
}

// fillProgram adds the arguments and the environment.
func (s *Server) fillProgram(x *Expander, l *Launch) {
	for _, arg := range s.Args {
		l.Argv = append(l.Argv, s.expandWord(x, arg))
	}
	if s.EnvFile.Set() {
		l.Declared = readEnvFile(x, s.EnvFile, join(s.BaseDir, x.Expand(s.EnvFile, s.Resolve)))
	}
	for _, v := range s.Env {
		if v.Name == "" || strings.ContainsAny(v.Name, "=\x00") {
			x.Stop(v.Value.Pos.Errorf("a variable's name cannot be empty or hold an equals sign"))
		} else if value, ok := s.value(x, v); ok {
			l.Declared = append(l.Declared, v.Name+"="+value)
		}
	}
	l.Declared = lastOfEach(l.Declared)
	l.Env = lastOfEach(slices.Concat(s.inherited(), s.HostEnv, l.Declared))
}

func (s *Server) fillRemote(x *Expander, l *Launch) {
	l.URL, l.Header = x.Expand(s.URL, s.Resolve), http.Header{}
	if u, err := url.Parse(l.SampleURL()); len(x.findings) == 0 && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		x.Stop(s.URL.Pos.Errorf("the url of %q is not an http or https address", s.Name).Hintf("write it as https://host/path"))
	}
	for _, v := range s.Headers {
		value, ok := s.value(x, v)
		value = strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(v.Name) || !httpguts.ValidHeaderFieldValue(value) {
			x.Stop(v.Value.Pos.Errorf("a header of %q has a character that HTTP does not allow", s.Name))
		} else if ok {
			l.Header.Set(v.Name, value)
			x.Used(v.Name, value)
		}
	}
}

func (s *Server) value(x *Expander, v Variable) (value string, ok bool) {
	switch {
	case v.supplied:
		// A credential is a secret whatever it is called, as is all that it is made of.
		first := len(x.used)
		value = x.Expand(v.Value, resolveOwn)
		for _, pair := range append(slices.Clone(x.used[first:]), "="+value) {
			_, part, _ := strings.Cut(pair, "=")
			x.Secret(part)
		}
		return value, true
	case v.From == "":
		return x.Expand(v.Value, s.Resolve), true
	}
	value, _ = x.Getenv(v.From)
	value = strings.TrimSpace(value)
	if value != "" {
		return v.Value.V + value, true
	}
	missing := v.Value.Pos.Errorf("the variable %s is not set, or is blank", v.From)
	if v.Optional {
		x.Warn(missing.Hintf("%s starts without %s", s.Name, v.Name))
	} else {
		x.Stop(missing.Hintf("set it in the shell that starts mcpbench"))
	}
	return "", false
}
