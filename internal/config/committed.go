package config

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/project"
)

// A source is what an entry takes from another file of the project's.
type source struct {
	Value
	path string
}

// sources returns those that git does not ignore.
func (s *Server) sources() (all []source) {
	add := func(key, path, text string, pos diag.Pos) {
		if _, err := os.Stat(path); err == nil && isShared(project.RootOr(s.BaseDir), path) {
			all = append(all, source{Value{Key: key, Text: text, Pos: pos}, path})
		}
	}
	addEnvFile := func(path string, pos diag.Pos) {
		add("committed env file", path, strings.Join(lastOfEach(readEnvFile(new(Expander), Text{}, path)), "\n"), pos)
	}
	if s.EnvFile.Set() {
		addEnvFile(s.envFilePath(), s.EnvFile.Pos)
	} else if s.HostEnvFile != "" && s.Command.Set() {
		addEnvFile(s.HostEnvFile, diag.Pos{File: project.Shown(s.HostEnvFile), Line: 1})
	}
	byFile := map[string]Value{}
	for _, v := range s.valuesFromFiles(slices.Concat(s.Env, s.Headers)...) {
		v.Text = byFile[v.Key].Text + v.Text + "\n"
		byFile[v.Key] = v
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		add("value from "+project.Relative(s.BaseDir, path), path, byFile[path].Text, byFile[path].Pos)
	}
	return all
}

func (s *Server) envFilePath() string { return join(s.BaseDir, s.Expanded(s.EnvFile)) }

// committedValues returns what the entry takes from files that git tracks. The digest of any other could
// give a password away. A checkout without git cannot tell which those are, so one that is locked still counts.
func (s *Server) committedValues(locked []Value) (values []Value) {
	for _, from := range s.sources() {
		isLocked := slices.ContainsFunc(locked, func(v Value) bool { return v.Key == from.Key })
		if project.Tracked(from.path) || isLocked && !project.Untracked(from.path) {
			values = append(values, from.Value)
		}
	}
	return values
}

// UntrackedSources returns the files that the entry takes values from, and that git neither tracks nor ignores.
func (s *Server) UntrackedSources() (paths []string) {
	for _, from := range s.sources() {
		if project.Untracked(from.path) {
			paths = append(paths, from.path)
		}
	}
	return paths
}

// checkSourcesForSecrets finds those that an entry takes from a committed file.
func (k *checker) checkSourcesForSecrets(s *Server) {
	check := func(path, name, value string) {
		if value != "" && isSecret(k.redactor, name, value) && k.inProject(s.Pos) && project.Tracked(path) {
			k.noteKind(CommittedSecret, diag.Error, diag.Pos{File: project.Shown(path), Line: 1}.Errorf("this file is committed, and gives %q a secret as %s", s.Name, name).
				Hintf("take the file out of git; if it was shared, revoke the secret"))
		}
	}
	if s.EnvFile.Set() {
		for _, pair := range lastOfEach(readEnvFile(new(Expander), s.EnvFile, s.envFilePath())) {
			name, value, _ := strings.Cut(pair, "=")
			check(s.envFilePath(), name, withoutReferences(value))
		}
	}
	for _, v := range slices.Concat(s.Env, s.Headers) {
		for _, from := range (&Reach{Resolve: s.Resolve}).valuesFromFiles(v) {
			check(from.Key, v.Name, from.Text)
		}
	}
}
