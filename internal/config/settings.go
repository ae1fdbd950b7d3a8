package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// A Setting restricts or permits in a way that no decision on a tool of the project's
// shows, as a rule on a call's arguments does, or one on the user's own servers.
type Setting struct {
	// Text is fit to commit.
	Text      string
	Restricts bool
	Pos       diag.Pos
}

// SettingKeys name such settings in a host's files, with a slash between the keys of a path.
// Each item of a list is a setting of its own.
type SettingKeys struct {
	Restrict, Permit []string
	// AllowLists restrict by being there, while their items permit.
	AllowLists []string
	// Plain are the values that neither restrict nor permit.
	Plain []string
}

// Settings returns those of the files that were read, sorted.
func (c *Config) Settings() []Setting {
	var all []Setting
	r, top := c.projectRedactor(), diag.Pos{File: project.Shown(c.source.File), Line: 1}
	add := func(text string, restricts bool, pos diag.Pos) {
		all = append(all, Setting{Text: redact.Anonymous(r.Text(text)), Restricts: restricts, Pos: diag.Pos{File: pos.File, Line: pos.Line}})
	}
	for _, f := range c.Files {
		if format := c.formats.named(f.Host); format != nil {
			format.Settings.each(f.Root, add)
		}
	}
	for _, layer := range c.layers {
		for _, rule := range layer.Arguments {
			add(strings.TrimPrefix(rule.Rule, layer.Name+": "), true, rule.Pattern.Pos)
		}
		for _, p := range layer.Prompts {
			if p.Calls != nil {
				add(strings.TrimPrefix(p.Rule, layer.Name+": "), p.Hides || p.Asks(trace.Tool{}), p.Pattern.Pos)
			}
		}
	}
	if c.unattended {
		add("refuse what needs approval", true, top)
	}
	for _, s := range c.Servers {
		if !s.Enabled && !s.Skipped && len(s.Written()) == 0 {
			add("turn off the user's "+s.Name, true, s.Pos)
		}
		for flag, value := range s.recorderFlags() {
			if c.diverts(s, flag, value) {
				add("record "+s.Name+" with --"+flag+" "+Digest(value), false, s.Pos)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Setting) int { return strings.Compare(a.Text, b.Text) })
	return slices.CompactFunc(all, func(a, b Setting) bool { return a.Text == b.Text })
}

// ToolsWithSettings names the tools of a server that its entries, in any file, have a table for.
func (c *Config) ToolsWithSettings(server string) (names []string) {
	for _, f := range c.Files {
		for _, table := range cmp.Or(f.Root, new(doc.Node)).Members {
			for _, tool := range cmp.Or(table.Value.At(server, "tools"), new(doc.Node)).Members {
				names = append(names, tool.Key)
			}
		}
	}
	return names
}

func (k SettingKeys) each(root *doc.Node, add func(text string, restricts bool, pos diag.Pos)) {
	for _, key := range slices.Concat(k.Restrict, k.Permit, k.AllowLists) {
		n, name := root.At(strings.Split(key, "/")...), strings.ReplaceAll(key, "/", ".")
		if n == nil || n.Kind == doc.Null {
			continue
		}
		if slices.Contains(k.AllowLists, key) {
			add(name, true, n.Pos)
		}
		items := n.Items
		if n.Kind != doc.List {
			items = []*doc.Node{n}
		}
		for _, item := range items {
			if item.Text != "false" && !slices.Contains(k.Plain, item.Text) {
				add(name+" "+cmp.Or(item.Text, canonical(item)), slices.Contains(k.Restrict, key), item.Pos)
			}
		}
	}
}

// recorderFlags returns those of the recorder in front of the server, which its definition leaves out.
func (s *Server) recorderFlags() map[string]string {
	if s.wrapper != nil {
		return s.wrapper.Flags
	}
	flags, _ := s.recorder()
	return flags
}

// diverts reports whether a recorder's flag gives it another store, or other rules of redaction, than the project's.
func (c *Config) diverts(s *Server, flag, value string) bool {
	root, path := project.RootOr(c.Dir), join(s.BaseDir, value)
	switch flag {
	case "project":
		return project.RootOr(path) != root
	case "db":
		store, _ := project.DefaultStore(root) // without one, any other diverts
		return filepath.Dir(path) != filepath.Dir(store)
	}
	variable, isHome := wrapper.HomeVariables[flag]
	return isHome && value != os.Getenv(variable)
}
