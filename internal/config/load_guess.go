package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
)

// reportGuess tells by whose rules a file is read where its path does not say.
// Every command tells it if there are signs that the file is another host's.
func (l *loader) reportGuess(f *File, format *Format) {
	if format.IsProjectFile(f) || format.match(f) == Declared || !f.Root.Has(JSONServersKey) {
		return
	}
	const hint = "if it is another host's, name that one with --host"
	if key, owner := l.formats.foreignKey(f, format); owner != nil {
		l.alert(diag.Warning, key.Pos.Errorf("this file is read by the rules of %s, which ignores the key %q that %s has", format.Title, key.Key, owner.Title).Hintf(hint))
		return
	}
	d := f.Pos.Errorf("this file is read by the rules of %s, though its path does not say whose it is", format.Title).Hintf(hint)
	switch {
	case l.opts.Host == format.Name, f.Is("." + format.Name + ".json"):
	case len(format.EntryKeys) > 0 || inOthersFolder(f, format):
		l.alert(diag.Warning, d)
	default:
		l.note(diag.Info, d)
	}
}

// foreignKey returns a key of an entry that some other host acts on, and that host.
func (fs Formats) foreignKey(f *File, format *Format) (doc.Member, *Format) {
	for _, entry := range cmp.Or(f.Root.Get(JSONServersKey), &doc.Node{}).Members {
		for _, m := range entry.Value.Members {
			owns := func(other *Format) bool { return slices.Contains(other.EntryKeys, m.Key) }
			if i := slices.IndexFunc(fs, owns); i >= 0 && !owns(format) {
				return m, fs[i]
			}
		}
	}
	return doc.Member{}, nil
}

// inOthersFolder reports whether a file lies in a hidden folder, such as .qwen, that is not the format's.
func inOthersFolder(f *File, format *Format) bool {
	dir := filepath.Dir(f.Path)
	return slices.ContainsFunc([]string{filepath.Base(dir), filepath.Base(filepath.Dir(dir))}, func(name string) bool {
		return strings.HasPrefix(name, ".") && !strings.Contains(name, format.Name) && name != ".mcpbench"
	})
}

func (l *loader) reportAssumed(h *host.Host) {
	if h.Assumed {
		l.alert(diag.Warning, diag.Errorf("the behaviour of %s is assumed: its files are read by its documentation, and it was never run", h.Title))
	}
}
