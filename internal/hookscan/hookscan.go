// Package hookscan finds, without running anything, the project's scripts and package.json tasks that a hook starts.
//
// A missed script lets a change pass unseen, while one too many costs a new lock. So code that
// a command names counts as started, unless the program is known only to read it.
package hookscan

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/lazy"
)

// A Part is a script or, if Task is set, that task of a package.json. Paths are from the root, with slashes.
type Part struct{ File, Task string }

// A Project is a folder in which hooks run.
type Project struct {
	Root string
	// Counts tells the files that may be returned and followed.
	Counts func(name string) bool
	// byBase holds the project's files by their last names, once they are needed.
	byBase map[string][]string
	// These spare the disk and git, as hooks share their scripts.
	contents map[string]string
	matches  map[string][]string
	counted  map[string]bool
}

// A scan follows one hook. Its scripts share their variables, functions and folders, as those that source each other do.
type scan struct {
	*Project
	// variables holds each value that one may have, on any branch.
	variables map[string][]string
	functions map[string]*syntax.Stmt
	dirs      []string
	// text is the script or the command that is being read.
	text     string
	found    []Part
	followed map[string]bool
}

var (
	commandKey  = lazy.Regexp(`(?i)command|^(?:bash|powershell|windows|linux|osx|exec|cmd|run|script|plugins?)$`)
	commandLine = lazy.Regexp(`(?i)command["']?\s*[:=]\s*["']?(.*)`)
)

func (p *Project) counts(name string) bool {
	return cached(&p.counted, name, func() bool { return p.Counts(name) })
}

func (p *Project) newScan(file string) *scan {
	s := &scan{Project: p, variables: map[string][]string{}, functions: map[string]*syntax.Stmt{}, dirs: []string{"."}, followed: map[string]bool{}}
	s.enterFolderOf(file)
	return s
}

// InSettings returns what the commands start that a file has under a key.
func (p *Project) InSettings(file, key string, n *doc.Node) (found []Part) {
	if n.Kind == doc.String && commandKey().MatchString(key) {
		s := p.newScan(file)
		s.shell(n.Text, nil)
		return s.found
	}
	for _, item := range n.Items {
		found = append(found, p.InSettings(file, key, item)...)
	}
	for _, m := range n.Members {
		if words := commandWords(n, m); words != nil {
			s := p.newScan(file)
			s.text = strings.Join(words, " ")
			s.command(words)
			found = append(found, s.found...)
		} else {
			found = append(found, p.InSettings(file, m.Key, m.Value)...)
		}
	}
	return found
}

// commandWords returns a command that is written as a list, or with args beside it.
func commandWords(entry *doc.Node, m doc.Member) (words []string) {
	args := entry.Get("args")
	if m.Key != "command" && m.Key != "exec" || args == nil && m.Value.Kind != doc.List {
		return nil
	}
	for _, n := range []*doc.Node{m.Value, args} {
		if n != nil {
			for _, item := range slices.Concat([]*doc.Node{n}, n.Items) {
				words = append(words, withUnknowns(item.Text))
			}
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// InText returns what a script starts, or the commands in any other text.
func (p *Project) InText(file, text string) []Part {
	s := p.newScan(file)
	if isCode(file, text) || path.Ext(file) == "" {
		s.script(file, text, nil)
		return s.found
	}
	for _, match := range commandLine().FindAllStringSubmatch(text, -1) {
		s.shell(match[1], nil)
	}
	return s.found
}

func (s *scan) script(file, text string, args []string) {
	s.enterFolderOf(file)
	if isShell(file, text) {
		s.shell(text, args)
	} else {
		s.source(text)
	}
}

// once follows something, unless it has been followed with these arguments.
// Past a limit it ignores them, since a script can call itself with ever new ones.
func (s *scan) once(name string, args []string, follow func()) {
	const most = 1000
	if len(s.followed) < most {
		name += separator + strings.Join(args, separator)
	}
	if !s.followed[name] {
		s.followed[name] = true
		follow()
	}
}
