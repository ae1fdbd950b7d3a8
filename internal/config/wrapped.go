package config

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/diag"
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

// samePlace reports whether two positions are set and the same, whether they have their text or not.
func samePlace(a, b diag.Pos) bool {
	return a.Line > 0 && a.File == b.File && a.Line == b.Line && a.Column == b.Column
}

// isBehind reports whether the server's entry is the one that f has behind a wrapper.
// If so, same says whether the host's rules make of that entry what the wrapper runs.
func (s *Server) isBehind(f *File, e *wrapper.Entry) (behind, same bool) {
	r := cmp.Or(s.declared, &s.Reach)
	bare := f.Root.At(e.Path...)
	if url := wrapper.URL(bare); e.Remote() {
		behind = samePlace(r.URL.Pos, url.Pos)
		same = behind && !r.Command.Set()
	} else {
		words := wrapper.Words(bare)
		behind = samePlace(r.Command.Pos, words[0].Pos)
		same = behind && !r.URL.Set() && len(r.Args) == len(words)-1
		for i := 0; same && i < len(r.Args); i++ {
			same = samePlace(r.Args[i].Pos, words[i+1].Pos)
		}
	}
	parent := f.Root.At(e.Path[:max(0, len(e.Path)-1)]...)
	for _, m := range parent.Members {
		behind = behind || m.Value == bare && samePlace(m.Pos, s.Pos)
	}
	return behind, same
}

// settleWrappers marks the servers that are wrapped. A host runs the wrapper whatever
// it would make of the entry behind it, so nothing may run if those two differ.
func (l *loader) settleWrappers() {
	for _, f := range l.Files {
		for _, e := range f.wrapped {
			for _, s := range l.Servers {
				if s.Pos.File != f.Pos.File && s.Command.Pos.File != f.Pos.File && s.URL.Pos.File != f.Pos.File {
					continue
				}
				behind, same := s.isBehind(f, e)
				if behind {
					s.wrapper = e
				}
				if why := s.unlikeWrapper(same); behind && why != "" {
					l.reject(s.Pos.Errorf("the wrapper of %q %s", s.Name, why).Hintf("run mcpbench unwrap"))
				}
			}
		}
	}
}

// unlikeWrapper says why the host would treat a wrapper otherwise than the server behind it, if it would.
func (s *Server) unlikeWrapper(sameReach bool) string {
	switch {
	case !sameReach:
		return "does not run what its entry would without it"
	case s.ListedAt.Line > 0:
		return "hides it from " + s.ListedAt.File + ", which lists servers by their command or URL"
	}
	return ""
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
