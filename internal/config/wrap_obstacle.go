package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// obstacle says why a server is not to be wrapped, if there is a reason.
func (w *Wrapping) obstacle(c *Config, f *File, s *Server, path []string) string {
	format, named := c.formats.named(f.Host), slices.Contains(w.opts.Servers, s.Name)
	old := wrapper.Read(f.Root.At(path...))
	switch {
	case format == nil:
		return "mcpbench serve records it itself"
	case s.forbidden || !s.Enabled && !named:
		return "it is off: " + s.off.V
	case f.Scope == Organisation:
		return "it is the organisation's"
	case f.Scope == User && f.Path != c.source.File && format.ProjectFile != "" && !w.opts.User && !named:
		return "it is in your own file, which all your projects share; name it, or add --user"
	case !s.Command.Set() && !s.URL.Set() && !s.Image.Set():
		return "it has no command"
	case path == nil || s.Image.Set() || format.ProjectFile == "" && format.ServersKey == "" && s.URL.Set():
		return format.Title + " starts no command of your choosing; wrap it in the file of the host that uses it"
	case s.Gateway() != nil:
		return "mcpbench serve records itself"
	case old != nil && !old.Faithful():
		return "its wrapper has been changed by hand; unwrap it first"
	case old == nil && s.runsRecorder():
		return "it is recorded already"
	case s.ListedAt.Line > 0:
		return fmt.Sprintf("%s lists servers by their command or URL, which a wrapper would change", s.ListedAt.File)
	case len(s.Args) == 0 && strings.Contains(s.Command.V, " ") && !strings.ContainsAny(strings.Fields(s.Command.V + " .")[0], `/\`):
		return "its command and arguments are in one text; put the arguments in args"
	}
	if other := c.mergedWith(f, s, path); other != nil {
		return fmt.Sprintf("the host merges it with the entry in %s, which a wrapper would not fit", other.Pos.File)
	}
	return ""
}

// runsRecorder reports whether mcpbench record stands anywhere in the command line.
func (r *Reach) runsRecorder() bool {
	words := strings.Fields(r.Command.V + " " + strings.Join(texts(r.Args), " "))
	for i := 1; i < len(words); i++ {
		if words[i] == "record" && withoutVersion(programName(words[i-1])) == "mcpbench" {
			return true
		}
	}
	return false
}

// mergedWith returns another file that has a say in how the server is reached, or nil.
func (c *Config) mergedWith(f *File, s *Server, path []string) *File {
	for _, other := range c.Files {
		entry := other.Root.At(path...)
		replaced := slices.ContainsFunc(s.shadows, func(old *Server) bool { return old.Pos.File == other.Pos.File })
		if other == f || other.Host != f.Host || replaced || entry == nil {
			continue
		}
		if s.URL.Set() && entry.Has("url", "headers", "http_headers", "env_http_headers", "bearer_token_env_var") ||
			entry.Has("args") && !f.Root.At(path...).Has("args") || len(s.Args) > 0 && s.Args[0].Pos.File == other.Pos.File {
			return other
		}
	}
	return nil
}
