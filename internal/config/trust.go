package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/project"
)

// judgeTrust decides whether the server may start.
func (s *Server) judgeTrust(getsCredentials bool) {
	if s.needsPin = s.Live() && (s.discovered || getsCredentials); !s.needsPin {
		s.Trusted = true
		return
	}
	pinned, err := os.ReadFile(s.pinPath())
	switch {
	case err == nil && string(pinned) == s.digest():
		s.Trusted = true
	case err == nil:
		s.distrust = "its definition has changed since it was pinned"
	case getsCredentials:
		s.distrust = "it would get credentials from above the project, and is not pinned"
	default:
		s.distrust = "it comes from a file that was only discovered"
	}
}

// Distrust says why the server is not trusted. It is empty if it is.
func (s *Server) Distrust() string { return s.distrust }

func (s *Server) untrusted() *diag.Diagnostic {
	command := "mcpbench trust"
	if !s.discovered {
		command += " --config " + s.Pos.File
	}
	pos := s.Pos
	pos.Source = ""
	return pos.Errorf("the server %q is not trusted: %s", s.Name, s.distrust).Hintf("read its definition, then run: %s", command)
}

// pinPath returns the file, in the user's state, that holds the server's
// digest. Its name stands for the server and the files that define it, so one
// of the user's servers has a pin for each project that alters it.
func (s *Server) pinPath() string {
	files := []string{s.Pos.File}
	for _, v := range s.env {
		if !v.supplied && !slices.Contains(files, v.value.Pos.File) {
			files = append(files, v.value.Pos.File)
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
	return userPath(project.StateDir, "trust", fmt.Sprintf("%x", h.Sum(nil)))
}

// digest covers all that decides what runs and what it is given. It takes
// references as written, so that a new token does not ask again.
func (s *Server) digest() string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q %q %q %q\n", s.Transport, s.command.V, s.workdir.V, s.url.V, s.envFile.V, s.image.V)
	for _, limit := range s.sandboxValues() {
		fmt.Fprintf(h, "%s %q\n", limit.Key, limit.Text)
	}
	for _, arg := range s.args {
		fmt.Fprintf(h, "arg %q\n", arg.V)
	}
	for kind, list := range [][]variable{s.env, s.headers} {
		for _, v := range list {
			if v.supplied {
				v.value.V = ""
			}
			fmt.Fprintf(h, "%d %q %q %q %t\n", kind, v.name, v.value.V, v.from, v.supplied)
		}
	}
	return fmt.Sprintf("%x\n", h.Sum(nil))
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
	s.Trusted, s.distrust = true, ""
	return nil
}

// Unpin forgets the server's pin, and reports whether it had one.
func (s *Server) Unpin() (bool, error) {
	err := os.Remove(s.pinPath())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Pinnable returns the servers that start only with a pin, or those of them
// that are named. With neither a file nor a host, the files of every host count.
func Pinnable(opts Options, names []string) ([]*Server, error) {
	views := []Options{opts, opts}
	views[1].distrust = true
	if opts.Host == "" && opts.File == "" {
		views = views[:1]
		for _, form := range formats {
			views = append(views, Options{Dir: opts.Dir, Host: form.host})
		}
	}
	var servers []*Server
	var known []string
	var failure error
	for i, view := range views {
		cfg, err := Inspect(view)
		if i == 0 {
			failure = err // another host's broken file is no reason to leave the project's unpinned
		}
		if err != nil {
			continue
		}
		for _, s := range cfg.Servers {
			known = append(known, s.Name)
			same := func(other *Server) bool { return other.Name == s.Name && other.pinPath() == s.pinPath() }
			if s.needsPin && !s.barred && (len(names) == 0 || slices.Contains(names, s.Name)) && !slices.ContainsFunc(servers, same) {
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
