package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/lazy"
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
		if project.Committed(from.path) || isLocked && !project.Untracked(from.path) {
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
	told := map[string]bool{}
	report := func(path, as string) {
		if !told[path] && k.inProject(s.Pos) && project.Committed(path) {
			told[path] = true
			k.noteKind(CommittedSecret, diag.Error, diag.Pos{File: project.Shown(path), Line: 1}.Errorf("this file is committed, and gives %q a secret %s", s.Name, as).
				Hintf("take the file out of git; if it was shared, revoke the secret"))
		}
	}
	check := func(path, name, value string) {
		if value != "" && isSecret(k.redactor, name, value) {
			report(path, "as "+name)
		}
	}
	// A .env outside the host's own folder is also the application's, so only what the entry names counts.
	envFile, folder := s.HostEnvFile, filepath.Dir(s.HostEnvFile)
	whole := s.Command.Set() && folder != s.BaseDir && strings.HasPrefix(filepath.Base(folder), ".")
	if s.EnvFile.Set() {
		envFile, whole = s.envFilePath(), true
	}
	var variables map[string]string
	var named []string
	if envFile != "" {
		variables, named = ReadVariables(envFile), k.variablesNamedBy(s)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if whole || slices.Contains(named, name) {
			check(envFile, name, withoutReferences(variables[name]))
		}
	}
	further := slices.Concat(s.Env, s.Headers)
	for _, v := range further {
		for _, from := range (&Reach{Resolve: s.Resolve}).valuesFromFiles(v) {
			check(from.Key, v.Name, from.Text)
		}
	}
	for _, from := range s.valuesFromFiles(further...) {
		if k.hides(&s.Reach, strings.TrimSpace(from.Text)) {
			report(from.Key, "within its command line, url or variables")
		}
	}
}

var shellReference = lazy.Regexp(`\$\{?(\w+)`)

// variablesNamedBy returns those of a server's whole entry, with the keys that mcpbench does not read.
func (c *Config) variablesNamedBy(s *Server) (names []string) {
	for _, f := range c.Files {
		if f.Pos.File == s.Pos.File {
			for _, match := range shellReference().FindAllSubmatch(cmp.Or(entryOf(f.Root, s), new(doc.Node)).JSON(), -1) {
				names = append(names, string(match[1]))
			}
		}
	}
	return names
}

// hides reports whether redaction would take a value out of the text that it goes into.
func (k *checker) hides(r *Reach, value string) bool {
	x, redactor := &Expander{Lookup: noVariables}, k.redactor.With()
	var plain []string
	for _, t := range append([]Text{r.Command}, r.Args...) {
		plain = append(plain, x.Expand(t, r.Resolve))
	}
	url := x.Expand(r.URL, r.Resolve)
	hidden := append(slices.Clone(redactor.Argv(plain)), redactor.URL(url))
	plain = append(plain, url)
	for _, v := range slices.Concat(r.Env, r.Headers) {
		text := x.Expand(v.Value, r.Resolve)
		plain, hidden = append(plain, text), append(hidden, redactor.Text(text))
	}
	count := func(texts []string) int { return strings.Count(strings.Join(texts, " "), value) }
	return value != "" && !isSealed(value) && count(hidden) < count(plain)
}
