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
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/sandbox"
)

// A Launch is a live server with every reference filled in: a program or a URL.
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

	// Known holds, as NAME=value, every value that went into the above. A
	// redactor must be given them before the server starts.
	Known []string
}

// Launch expands the server's definition by its host's rules. It fails for a
// server that must not start: one that is not trusted, or lacks a variable.
func (s *Server) Launch() (Launch, error) {
	if !s.Trusted {
		return Launch{}, s.untrusted()
	}
	launch, findings := s.launch()
	var errs []error
	for _, f := range findings {
		if f.Severity == diag.Error {
			// The source line could hold a secret, and this error ends up in traces.
			f.Source = ""
			errs = append(errs, f.Diagnostic)
		}
	}
	return launch, errors.Join(errs...)
}

func (s *Server) launch() (Launch, []Finding) {
	x := &expander{lookup: os.LookupEnv}
	var l Launch
	switch {
	case s.refusal != nil:
		refusal := *s.refusal
		x.stop(&refusal)
	case s.url.Set():
		s.remote(x, &l)
	case s.image.Set():
		s.container(x, &l)
		s.program(x, &l)
	case s.command.Set():
		s.localCommand(x, &l)
		s.program(x, &l)
	case s.Live():
		x.stop(s.Pos.Errorf("the server %q does not say how it is reached", s.Name))
	}
	l.Known = slices.Concat(s.ambient, l.Declared, x.used)
	return l, x.findings
}

func (s *Server) localCommand(x *expander, l *Launch) {
	locate := join
	if s.ours {
		locate = resolve
	}
	l.Dir = cmp.Or(locate(s.dir, x.expand(s.workdir, s.expand)), s.dir)
	command := x.expand(s.command, s.expand)
	if filepath.Base(command) != command && s.ours {
		command = resolve(s.dir, command)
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

func (s *Server) container(x *expander, l *Launch) {
	container := *cmp.Or(s.Container, &sandbox.Container{})
	container.Mounts = slices.Clone(container.Mounts)
	for i, mount := range container.Mounts {
		container.Mounts[i].From = s.paths(x, mount.Pos, mount.From)[0]
	}
	l.Image, l.Container, l.Dir = x.expand(s.image, s.expand), &container, s.dir
	if s.command.Set() {
		l.Argv = []string{x.expand(s.command, s.expand)}
	}
}

func (s *Server) paths(x *expander, pos diag.Pos, paths ...string) (full []string) {
	for _, path := range paths {
		if path = x.expand(text{V: path, Pos: pos}, s.expand); path == "" {
			x.stop(pos.Errorf("a path here is empty"))
		}
		full = append(full, resolve(s.dir, path))
	}
	return full
}

// program adds the arguments and the environment.
func (s *Server) program(x *expander, l *Launch) {
	for _, arg := range s.args {
		l.Argv = append(l.Argv, x.expand(arg, s.expand))
	}
	if s.envFile.Set() {
		l.Declared = readEnvFile(x, s.envFile, join(s.dir, x.expand(s.envFile, s.expand)))
	}
	for _, v := range s.env {
		if v.name == "" || strings.ContainsAny(v.name, "=\x00") {
			x.stop(v.value.Pos.Errorf("a variable's name cannot be empty or hold an equals sign"))
		} else if value, ok := s.value(x, v); ok {
			l.Declared = append(l.Declared, v.name+"="+value)
		}
	}
	l.Declared = lastOfEach(l.Declared)
	l.Env = lastOfEach(slices.Concat(s.inherited(), s.ambient, l.Declared))
}

// inherited returns what the program gets from our own environment.
func (s *Server) inherited() []string {
	names := s.host.Inherits
	if s.bare {
		names = host.Builtin.Inherits
	}
	if names == nil {
		return os.Environ()
	}
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// lastOfEach keeps the last value of each variable. It never returns nil,
// which to os/exec would mean our whole environment.
func lastOfEach(env []string) []string {
	kept, index := make([]string, 0, len(env)), map[string]int{}
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		if i, ok := index[name]; ok {
			kept[i] = pair
		} else {
			index[name], kept = len(kept), append(kept, pair)
		}
	}
	return kept
}

func (s *Server) remote(x *expander, l *Launch) {
	l.URL, l.Header = x.expand(s.url, s.expand), http.Header{}
	if u, err := url.Parse(l.URL); len(x.findings) == 0 && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		x.stop(s.url.Pos.Errorf("the url of %q is not an http or https address", s.Name).Hintf("write it as https://host/path"))
	}
	for _, v := range s.headers {
		value, ok := s.value(x, v)
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldName(v.name) || !httpguts.ValidHeaderFieldValue(value) {
			x.stop(v.value.Pos.Errorf("a header of %q has a character that HTTP does not allow", s.Name))
		} else if ok {
			l.Header.Set(v.name, value)
			x.used = append(x.used, v.name+"="+value)
		}
	}
}

func (s *Server) value(x *expander, v variable) (value string, ok bool) {
	switch {
	case v.supplied:
		// A credential is a secret whatever it is called, as is all that it is made of.
		first := len(x.used)
		value = x.expand(v.value, ourDialect)
		for _, pair := range append(slices.Clone(x.used[first:]), "="+value) {
			_, part, _ := strings.Cut(pair, "=")
			x.secret(part)
		}
		return value, true
	case v.from == "":
		return x.expand(v.value, s.expand), true
	}
	value, _ = x.getenv(v.from)
	if value = strings.TrimSpace(value); value != "" {
		return v.value.V + value, true
	}
	missing := v.value.Pos.Errorf("the variable %s is not set, or is blank", v.from)
	if v.optional {
		x.warn(missing.Hintf("%s starts without %s", s.Name, v.name))
	} else {
		x.stop(missing.Hintf("set it in the shell that starts mcpbench"))
	}
	return "", false
}

func readEnvFile(x *expander, at text, path string) (env []string) {
	content, err := doc.ReadFile(path)
	if err != nil {
		x.stop(at.Pos.Errorf("%v", err))
	}
	for line := range strings.Lines(content) {
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if name, value = strings.TrimSpace(name), strings.TrimSpace(value); !ok || !isName(name) {
			continue
		}
		if value != "" && strings.ContainsRune(`"'`, rune(value[0])) {
			value, _, _ = strings.Cut(value[1:], value[:1])
		} else {
			value, _, _ = strings.Cut(value, " #")
		}
		env = append(env, name+"="+value)
	}
	return env
}
