package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

// A Portable is a server's entry in no host's terms. It holds no secret, and
// refers to variables as ${NAME} or ${NAME:-default}.
type Portable struct {
	// Argv, or else URL, reaches the server.
	Argv           []string
	URL, Transport string
	// Dir is the program's folder from the project's root, or "" for the root itself.
	Dir          string
	Env, Headers doc.Map[string]
	Required     bool
	// The timeouts are zero unless a file sets them.
	StartTimeout, CallTimeout time.Duration
}

// portable returns a server's entry, or says why no host's project file should have it.
func (c *Config) portable(s *Server, root string) (entry *Portable, whyNot string) {
	switch {
	case !c.inProject(s.Pos):
		return nil, "it is declared outside the project, in " + s.Pos.File
	case s.Confine != nil || s.Image.Set():
		return nil, "a host would run it outside its sandbox"
	case len(s.Auth) > 0:
		return nil, "it has an auth setting, which only mcpbench reads"
	case s.EnvFile.Set():
		return nil, "it has an envFile"
	case c.holdsSecret(s):
		return nil, "its entry holds a secret"
	case slices.ContainsFunc(slices.Concat(s.Env, s.Headers), func(v Variable) bool { return v.supplied }):
		return nil, "it needs credentials that only mcpbench supplies"
	}
	entry = &Portable{URL: s.URL.V, Transport: s.Transport, Required: s.Required && !c.Host.AllRequired}
	if s.SettingAt("start_timeout") != s.Pos {
		entry.StartTimeout = s.StartTimeout
	}
	if s.SettingAt("call_timeout") != s.Pos {
		entry.CallTimeout = s.CallTimeout
	}
	switch {
	case s.Replay != "":
		entry.Argv, entry.Transport = []string{"mcpbench", "replay", project.Relative(root, s.Replay)}, Stdio
	case s.Fake != "":
		entry.Argv, entry.Transport = []string{"mcpbench", "fake", project.Relative(root, s.Fake)}, Stdio
	case s.Command.Set():
		entry.Argv = append([]string{s.Command.V}, texts(s.Args)...)
		dir := cmp.Or(join(s.BaseDir, s.Workdir.V), s.BaseDir)
		if dir != root {
			entry.Dir = project.Relative(root, dir)
		}
		if s.ownFormat && dir != s.BaseDir && filepath.Base(s.Command.V) != s.Command.V && !filepath.IsAbs(s.Command.V) {
			entry.Argv[0] = "./" + project.Relative(dir, join(s.BaseDir, s.Command.V))
		}
	}
	entry.Env, entry.Headers = portableVariables(s.Env), portableVariables(s.Headers)
	written := slices.Concat([]Text{s.Command, s.URL, s.Workdir}, s.Args)
	for _, v := range slices.Concat(s.Env, s.Headers) {
		written = append(written, v.Value)
	}
	if slices.ContainsFunc(written, s.isHostSpecific) || s.ownFormat && (strings.HasPrefix(s.Command.V, "~/") || strings.HasPrefix(s.Workdir.V, "~/")) {
		return nil, "it has a reference that hosts do not share"
	}
	return entry, ""
}

func portableVariables(vars []Variable) (m doc.Map[string]) {
	for _, v := range vars {
		value := v.Value.V
		if v.From != "" {
			value += "${" + v.From + "}"
		}
		m = append(m, doc.Entry[string]{Key: v.Name, V: value})
	}
	return m
}

// isHostSpecific reports whether a text has a ${…} that is not plainly a variable of the environment.
func (r *Reach) isHostSpecific(t Text) (specific bool) {
	new(Expander).Expand(t, func(_ *Expander, ref string) (string, bool) {
		name, _, _ := strings.Cut(ref, ":-")
		read := false
		if r.Resolve != nil {
			r.Resolve(&Expander{Lookup: func(looked string) (string, bool) { read = read || looked == name; return "", true }}, ref)
		}
		specific = specific || !read
		return "", true
	})
	return specific
}
