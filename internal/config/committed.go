package config

import (
	"maps"
	"os"
	"path/filepath"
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
		if _, err := os.Stat(path); err == nil && isSharedWithTarget(project.RootOr(s.BaseDir), path) {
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
		if project.Tracked(project.Target(from.path)) || isLocked && !project.Untracked(from.path) {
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
	report := func(path, as string) {
		if k.inProject(s.Pos) && project.Tracked(project.Target(path)) {
			k.noteKind(CommittedSecret, diag.Error, diag.Pos{File: project.Shown(path), Line: 1}.Errorf("this file is committed, and gives %q a secret %s", s.Name, as).
				Hintf("take the file out of git; if it was shared, revoke the secret"))
		}
	}
	check := func(path, name, value string) {
		if value != "" && isSecret(k.redactor, name, value) {
			report(path, "as "+name)
		}
	}
	// A .env outside the host's own folder is also the application's, so only what the entry takes from it counts.
	envFile, folder := "", filepath.Dir(s.HostEnvFile)
	if s.EnvFile.Set() {
		envFile = s.envFilePath()
	} else if s.Command.Set() && folder != s.BaseDir && strings.HasPrefix(filepath.Base(folder), ".") {
		envFile = s.HostEnvFile
	}
	variables := ReadVariables(envFile)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		check(envFile, name, withoutReferences(variables[name]))
	}
	for _, v := range slices.Concat(s.Env, s.Headers) {
		for _, from := range (&Reach{Resolve: s.Resolve}).valuesFromFiles(v) {
			if from.Key != envFile || variables[v.Name] != from.Text {
				check(from.Key, v.Name, from.Text)
			}
		}
	}
	for _, from := range s.valuesFromFiles() {
		if k.hides(&s.Reach, strings.TrimSpace(from.Text)) {
			report(from.Key, "in its command line or url")
		}
	}
}

// hides reports whether redaction would take a value out of the command line or the URL that it goes into.
func (k *checker) hides(r *Reach, value string) bool {
	x := &Expander{Lookup: noVariables}
	var argv []string
	for _, t := range append([]Text{r.Command}, r.Args...) {
		argv = append(argv, x.Expand(t, r.Resolve))
	}
	url, redactor := x.Expand(r.URL, r.Resolve), k.redactor.With()
	count := func(argv []string, url string) int { return strings.Count(strings.Join(argv, " ")+" "+url, value) }
	return value != "" && !isSealed(value) && count(redactor.Argv(argv), redactor.URL(url)) < count(argv, url)
}
