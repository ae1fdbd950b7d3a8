package config

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// ownPaths lists the paths that are known to lead to mcpbench. One that only leads
// there now, such as a link in a project, may lead elsewhere when a host starts it.
var ownPaths = sync.OnceValue(func() (paths []string) {
	running, _ := os.Executable() // without it, there is no path to know
	resolved, _ := filepath.EvalSymlinks(running)
	installed, _ := exec.LookPath("mcpbench")
	return slices.DeleteFunc([]string{installed, running, resolved}, func(path string) bool { return !filepath.IsAbs(path) })
})

// isOurs reports whether a wrapper runs mcpbench, and changes nothing of its server.
func isOurs(e *wrapper.Entry) bool { return slices.Contains(ownPaths(), e.Program) && e.Faithful() }

// seeThroughWrappers makes the file what it would be without our wrappers. Whatever
// only looks like one stays, and is judged as the program that it runs.
func (f *File) seeThroughWrappers() {
	bare := *f
	content, entries, err := wrapper.Unwrap(f.Pos.File, f.Content, true, isOurs)
	bare.Content, bare.wrapped = content, entries
	if err == nil && len(entries) > 0 && bare.parseContent() == nil {
		*f = bare
	}
}

// A place is a position without its text, which some have and some lack.
type place struct {
	file         string
	line, column int
}

func placeOf(pos diag.Pos) place { return place{pos.File, pos.Line, pos.Column} }

// A bareEntry is a wrapper, and the entry that its file has once that is taken out.
type bareEntry struct {
	*wrapper.Entry
	bare *doc.Node
}

// addBareEntries notes each wrapped entry of the file at its name, and at its command or URL.
func (f *File) addBareEntries(at map[place]bareEntry) {
	byNode := map[*doc.Node]bareEntry{}
	for _, e := range f.wrapped {
		bare := f.Root.At(e.Path...)
		byNode[bare] = bareEntry{e, bare}
		at[placeOf(byNode[bare].words()[0].Pos)] = byNode[bare]
	}
	wrapper.Walk(f.Root, func(_ []string, n *doc.Node) {
		for _, m := range n.Members {
			if e, ok := byNode[m.Value]; ok {
				at[placeOf(m.Pos)] = e
			}
		}
	})
}

// words returns the URL, or the command line, that the wrapper reaches.
func (e bareEntry) words() []*doc.Node {
	if e.Remote() {
		return []*doc.Node{wrapper.URL(e.bare)}
	}
	return wrapper.Words(e.bare)
}

// reaches reports whether the wrapper runs what the host's rules make of its entry.
func (e bareEntry) reaches(r *Reach) bool {
	read := append([]Text{r.Command}, r.Args...)
	if e.Remote() {
		read = []Text{r.URL}
	}
	return r.URL.Set() == e.Remote() && (e.Remote() || e.Runs(e.words())) &&
		slices.EqualFunc(read, e.words(), func(t Text, n *doc.Node) bool { return placeOf(t.Pos) == placeOf(n.Pos) })
}

// settleWrappers marks the servers that are wrapped. A host goes by the wrapper, whatever
// it would make of the entry behind it, so nothing may run if those two differ.
func (l *loader) settleWrappers() {
	entries := map[place]bareEntry{}
	for _, f := range l.Files {
		if len(f.wrapped) > 0 {
			f.addBareEntries(entries)
		}
	}
	for _, s := range l.Servers {
		r := cmp.Or(s.declared, &s.Reach)
		e := cmp.Or(entries[placeOf(r.URL.Pos)], entries[placeOf(r.Command.Pos)], entries[placeOf(s.Pos)])
		s.wrapper = e.Entry
		switch {
		case e.Entry == nil:
		case !e.reaches(r):
			l.reject(s.Pos.Errorf("the wrapper of %q does not run what its entry would without it", s.Name).Hintf("run mcpbench unwrap"))
		case r.ListedAt.Line > 0:
			l.reject(s.Pos.Errorf("the wrapper of %q hides it from %s, which lists servers by their command or URL", s.Name, r.ListedAt.File).
				Hintf("run mcpbench unwrap"))
		}
	}
}

// checkWrappers tells of each wrapper that could be committed, or that is not seen through.
func (k *checker) checkWrappers() {
	for _, f := range k.Files {
		for _, e := range f.wrapped {
			if k.inProject(f.Pos) {
				k.noteKind(Wrapped, diag.Warning, e.Node.Pos.Errorf("the server %q is wrapped, with paths that only this machine has", e.Name).
					Hintf("run mcpbench unwrap before you commit the file"))
			}
		}
		for _, e := range wrapper.Find(f.Root) {
			why := "it has been changed"
			if !slices.Contains(ownPaths(), e.Program) {
				why = "it runs " + e.Program + ", which is not this mcpbench"
			}
			k.noteKind(Wrapped, diag.Warning, e.Node.Pos.Errorf("the wrapper of %q counts as a program like any other: %s", e.Name, why).
				Hintf("run mcpbench unwrap to take it out, or mcpbench wrap to renew it"))
		}
	}
}

// Wrapped is the kind of a finding about a wrapper.
const Wrapped = "wrapped"
