package config

import (
	"cmp"
	"fmt"

	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// Unwrap works out the edits that take wrappers out. With a Host, it looks in all of that host's files.
func (fs Formats) Unwrap(opts WrapOptions) (*Wrapping, error) {
	opts.unwrapping = true
	return fs.editEach(opts, func(w *Wrapping, c *Config, f *File) {
		w.names = append(w.names, c.Names()...)
		if (f.Scope == Project || f.Scope == User && opts.Host != "") && len(f.wrapped)+len(wrapper.Find(f.Root)) > 0 {
			w.unwrapFile(c, f)
		}
	})
}

func (w *Wrapping) unwrapFile(c *Config, f *File) {
	// An entry may have been renamed, or copied, since it was wrapped.
	paths, names := entryPaths(f), map[string]string{}
	for _, s := range c.Servers {
		names[fmt.Sprintf("%q", paths[placeOf(s.reachedAt())])] = s.Name
	}
	e := w.editor(f.Path)
	e.Rewrite(func(text string) (string, error) {
		text, entries, err := wrapper.Unwrap(e.Path, text, false, func(entry *wrapper.Entry) bool {
			entry.Name = cmp.Or(names[fmt.Sprintf("%q", entry.Path)], entry.Name)
			return w.wants(entry.Name)
		})
		for _, entry := range entries {
			w.report(WrappedServer{Name: entry.Name, File: e.Path, Remote: entry.Remote(), Status: "unwrapped"})
		}
		return text, err
	})
}
