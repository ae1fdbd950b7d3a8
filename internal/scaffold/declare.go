package scaffold

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

// A Declaration is a server's entry in the project's mcpbench.yaml.
type Declaration struct {
	File
	Server string
	// Same says that the entry is just what the command line gave, so the user has seen all of it.
	Same bool
	// Undo takes the entry out again, if it was written.
	Undo func() error
}

// Declare adds the entry to the mcpbench.yaml at root, under a name, unless the
// file has a server that is started in the same way. All else stays as it is.
func (e *Entry) Declare(root, name string) (Declaration, error) {
	path := project.Shown(filepath.Join(root, project.ConfigName))
	d, entry := Declaration{File: File{Path: path}, Server: name, Same: true, Undo: func() error { return nil }}, e.node(name, root)
	text, err := doc.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		d.Undo = func() error { return os.Remove(path) }
		d.File, err = create(path, mapping("servers", mapping(name, entry)).YAML())
		return d, err
	} else if err != nil {
		return d, err
	}
	file, err := doc.ParseYAML(path, text)
	if err != nil {
		return d, err
	}
	if servers := file.Get("servers"); servers != nil {
		for _, m := range servers.Members {
			if covers(m.Value, entry) {
				d.Server, d.Same, d.Kept, d.Note = m.Key, covers(entry, m.Value), true, "which has "+m.Key
				return d, nil
			}
		}
		if taken := servers.Get(name); taken != nil {
			taken.Pos.Source = ""
			return d, taken.Pos.Errorf("the server %s is started in another way here", name).Hintf("edit this entry and run mcpbench init, or choose another name with --name")
		}
	}
	old, _ := os.ReadFile(path) // it has just been read
	saved := strings.TrimPrefix(string(old), "\ufeff")
	longer := withServer(saved, file, name, entry)
	wanted := file.With("servers", file.Get("servers").With(name, entry))
	// Only a file of UTF-8 in block style can take a few more lines.
	if again, err := doc.ParseYAML(path, strings.ReplaceAll(longer, "\r\n", "\n")); err != nil || !covers(again, wanted) {
		return d, file.Pos.Errorf("the server cannot be added to this file as it is written").
			Hintf("add this under servers, and run the command again: %s", mapping(name, entry).YAML())
	}
	d.Note, d.Undo = "with the server "+name, func() error { return os.WriteFile(path, old, 0o666) }
	return d, os.WriteFile(path, append(bytes.Clone(old[:len(old)-len(saved)]), longer...), 0o666)
}

// covers reports whether a mapping has each key of another, with a value that covers its value or is the same.
func covers(whole, part *doc.Node) bool {
	if whole == nil || part.Kind != doc.Object {
		return whole != nil && bytes.Equal(whole.JSON(), part.JSON())
	}
	return !slices.ContainsFunc(part.Members, func(m doc.Member) bool { return !covers(whole.Get(m.Key), m.Value) })
}

// withServer returns the text of a file with one more server, before its others.
func withServer(text string, file *doc.Node, name string, entry *doc.Node) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	added := mapping("servers", mapping(name, entry)).YAML()
	i := slices.IndexFunc(file.Members, func(m doc.Member) bool { return m.Key == "servers" })
	if i < 0 {
		return text + strings.ReplaceAll(added, "\n", newline)
	}
	servers, indent := file.Members[i], "  "
	if len(servers.Value.Members) > 0 {
		indent = strings.Repeat(" ", max(1, servers.Value.Members[0].Pos.Column-1))
	}
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(added, "servers:\n")) {
		lines = append(lines, indent+strings.TrimSuffix(line[2:], "\n")+newline)
	}
	all := slices.Collect(strings.Lines(text))
	return strings.Join(slices.Insert(all, min(servers.Pos.Line, len(all)), lines...), "")
}
