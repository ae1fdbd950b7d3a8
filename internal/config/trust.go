package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
)

// decideTrust decides whether the server may start.
func (s *Server) decideTrust(getsCredentials bool) {
	s.needsPin = s.Live() && (s.discovered || getsCredentials)
	if !s.needsPin {
		s.Trusted = true
		return
	}
	pinned, err := os.ReadFile(s.pinPath())
	switch {
	case err == nil && string(pinned) == s.digest():
		s.Trusted = true
	case err == nil:
		s.distrustReason = "its definition has changed since it was pinned"
	case getsCredentials:
		s.distrustReason = "it would get credentials from above the project, and is not pinned"
	default:
		s.distrustReason = "it is new to you, and comes from the project's files"
	}
}

// Distrust says why the server is not trusted. It is empty if it is.
func (s *Server) Distrust() string { return s.distrustReason }

func (s *Server) untrustedError() *diag.Diagnostic {
	command := "mcpbench trust"
	if !s.discovered {
		command += " --config " + s.Pos.File
	}
	pos := s.Pos
	pos.Source = ""
	return pos.Errorf("the server %q is not trusted: %s", s.Name, s.distrustReason).Hintf("read its definition, then run: %s", command)
}

// pinPath returns the file, in the user's state, that holds the server's
// digest. Its name stands for the server and the files that define it, so one
// of the user's servers has a pin for each project that alters it.
func (s *Server) pinPath() string {
	files := []string{s.Pos.File}
	for _, v := range s.Env {
		if !v.supplied && !slices.Contains(files, v.Value.Pos.File) {
			files = append(files, v.Value.Pos.File)
		}
	}
	h := sha256.New()
	for _, file := range files {
		file, _ = filepath.Abs(file)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
			file = filepath.Join(dir, filepath.Base(file))
		}
		fmt.Fprintf(h, "%q %q\n", file, s.Name)
	}
	return machine.State("trust", fmt.Sprintf("%x", h.Sum(nil)))
}

// digest covers all that decides what runs and what it is given. It takes
// references as written, so that a new token does not ask again.
func (s *Server) digest() string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q %q %q %q\n", s.Transport, s.Command.V, s.Workdir.V, s.URL.V, s.EnvFile.V, s.Image.V)
	for _, limit := range s.sandboxValues() {
		fmt.Fprintf(h, "%s %q\n", limit.Key, limit.Text)
	}
	for _, arg := range s.Args {
		fmt.Fprintf(h, "arg %q\n", arg.V)
	}
	for kind, list := range [][]Variable{s.Env, s.Headers} {
		for _, v := range list {
			if v.supplied {
				v.Value.V = ""
			}
			fmt.Fprintf(h, "%d %q %q %q %t\n", kind, v.Name, v.Value.V, v.From, v.supplied)
		}
	}
	for _, v := range s.Auth {
		fmt.Fprintf(h, "auth %q %q\n", v.Name, shownAuth(v))
	}
	for _, v := range s.ProjectValues() {
		fmt.Fprintf(h, "value %q\n", v.Text)
	}
	return fmt.Sprintf("%x\n", h.Sum(nil))
}

// ProjectValues returns what the project's other files put into the command line, the folder or the URL, by path.
func (s *Server) ProjectValues() []Value {
	return slices.DeleteFunc(s.valuesFromFiles(), func(v Value) bool { return !isShared(project.RootOr(s.BaseDir), v.Key) })
}

// Untrusted returns the enabled servers that wait to be pinned.
func (c *Config) Untrusted() (servers []*Server) {
	for _, s := range c.Servers {
		if s.Enabled && !s.Trusted {
			servers = append(servers, s)
		}
	}
	return servers
}

// Pin trusts the server, from now until its definition changes.
func (s *Server) Pin() error {
	path := s.pinPath()
	if path == "" {
		return errors.New("cannot pin a server: there is no home folder to keep the pin in")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := maybe.WriteFile(path, []byte(s.digest()), 0o600); err != nil {
		return err
	}
	s.Trusted, s.distrustReason = true, ""
	return nil
}

// Unpin forgets the server's pin, and reports whether it had one.
func (s *Server) Unpin() (bool, error) {
	err := os.Remove(s.pinPath())
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Pinnable returns the servers that start only with a pin, or those of them
// that are named. With neither a file nor a host, the files of every host count.
func (fs Formats) Pinnable(opts Options, names []string) ([]*Server, error) {
	attempts := []Options{opts, opts}
	attempts[1].AsDiscovered = true
	if opts.Host == "" && opts.File == "" {
		attempts = attempts[:1]
		for _, format := range fs {
			attempts = append(attempts, Options{Dir: opts.Dir, Host: format.Name})
		}
		// A host may pass over a project's file that the user has not told it to trust.
		for _, file := range fs.InProject(project.RootOr(opts.Dir)) {
			attempts = append(attempts, Options{Dir: opts.Dir, File: file.File, AsDiscovered: true})
		}
	}
	var servers []*Server
	var known []string
	var failure error
	for i, attempt := range attempts {
		cfg, err := fs.Inspect(attempt)
		if i == 0 {
			failure = err // another host's broken file is no reason to leave the project's unpinned
		}
		if err != nil {
			continue
		}
		candidates := cfg.Servers
		if cfg.Model != nil {
			candidates = append(slices.Clip(candidates), cfg.Model.AsServer())
		}
		for _, s := range candidates {
			known = append(known, s.Name)
			same := func(other *Server) bool { return other.Name == s.Name && other.pinPath() == s.pinPath() }
			if s.needsPin && !s.forbidden && (len(names) == 0 || slices.Contains(names, s.Name)) && !slices.ContainsFunc(servers, same) {
				servers = append(servers, s)
			}
		}
	}
	if failure != nil && (known == nil || !errors.Is(failure, ErrNotFound)) {
		return nil, failure
	}
	slices.Sort(known)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, diag.Errorf("there is no server %q", name).Suggest(name, slices.Compact(known))
		}
	}
	return servers, nil
}
