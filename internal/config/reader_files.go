package config

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// Parse reads a file that a program of the user's keeps, and that no command lists, stages or edits.
func (r *Reader) Parse(path string) (*File, error) { return r.loader.parse(path, User) }

// ParseVariable reads settings that a variable holds as JSON. It returns nil if there are none, and if they are bad, which fails the load.
func (r *Reader) ParseVariable(name string) *File {
	v := r.Getenv(name)
	f := &File{Pos: v.Pos, Scope: User, Language: JSON, Content: v.V}
	if strings.TrimSpace(v.V) == "" {
		return nil
	}
	if err := f.parseContent(); err != nil {
		r.Fail(err)
		return nil
	}
	r.RefuseDrive(v.Pos.Errorf("%s takes settings from this variable, which a teammate or CI may not have", r.Format.Title).Hintf("put them in a file"))
	return f
}

// OpenFrontMatter is Open for the YAML at the top of a Markdown file. Hosts take
// prose there that is not valid YAML, so in such a file only the given keys are read.
func (r *Reader) OpenFrontMatter(path string, scope Scope, keys ...string) *File {
	if r.userOnly && scope == Project || r.ProjectOnly && !r.loader.isCommitted(path, scope) {
		return nil
	}
	content, err := doc.ReadFile(path)
	f := &File{Path: path, Pos: diag.Pos{File: r.loader.shown(path)}, Scope: scope, Content: content}
	if err == nil {
		err = f.parseFrontMatter(keys)
	}
	if err != nil || f.Root == nil {
		r.Fail(err)
		return nil
	}
	r.loader.record(f, r.Format.Name)
	return f
}

// parseFrontMatter leaves a file that has none without a Root.
func (f *File) parseFrontMatter(keys []string) error {
	if !strings.HasPrefix(f.Content, "---") {
		return nil
	}
	matter, _, _ := strings.Cut(f.Content, "\n---")
	lines := strings.Split(matter, "\n")
	lines[0] = ""
	f.Content = strings.Join(lines, "\n")
	if f.parseContent() == nil {
		return nil
	}
	f.Content = onlyKeys(lines, keys)
	return f.parseContent()
}

// onlyKeys blanks the lines of YAML that lie under any other top-level key.
func onlyKeys(lines, keys []string) string {
	var kept strings.Builder
	keep := false
	for _, line := range lines {
		if key, _, _ := strings.Cut(line, ":"); strings.TrimSpace(key) != "" && !strings.ContainsAny(key[:1], " \t#") {
			keep = slices.Contains(keys, strings.Trim(key, `"' `))
		}
		if keep {
			kept.WriteString(line)
		}
		kept.WriteByte('\n')
	}
	return kept.String()
}
