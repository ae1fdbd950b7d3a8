package generated

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Local holds the texts that are particular to a run or a machine, each with its kind: tmp, port or project.
type Local map[string]string

// ProjectAt returns the Local of a project's folder, which is another on each machine.
func ProjectAt(root string) Local {
	if filepath.Dir(root) == root {
		return Local{} // every path starts so
	}
	target, _ := filepath.EvalSymlinks(root) // a folder that is not there has no other name
	return Local{root: "project", filepath.ToSlash(root): "project", cmp.Or(target, root): "project"}
}

// at returns the longest local text that starts at text[i], and its end.
func (local Local) at(text string, i int, number bool) (m mask, to int) {
	for value, kind := range local {
		end := i + len(value)
		placed := kind != "port" || number || i == 0 && end == len(text) || i > 0 && strings.Contains(": =", text[i-1:i])
		if placed && end > to && strings.HasPrefix(text[i:], value) && (end == len(text) || !inWord(text[end])) {
			m, to = mask{kind: kind}, end
		}
	}
	return m, to
}
