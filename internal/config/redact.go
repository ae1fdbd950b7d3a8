package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// RedactRules returns the redact rules of the organisation, the user and the
// project at dir, or of file in place of the project's. It looks at no other
// key, but fails on a file that it cannot parse, whose rules it would miss.
func RedactRules(dir, file string) (redact.Rules, error) {
	var all redact.Rules
	err := eachSetting(dir, file, "redact", func(rules redact.Rules) error {
		all = all.Merge(rules)
		return nil
	})
	return all, err
}

// eachSetting gives use the value of one key in each of those files that has it,
// the organisation's first and the project's last.
func eachSetting[T any](dir, file, key string, use func(T) error) error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	l := &loader{Config: &Config{}, cwd: cwd}
	var paths []string
	for _, folder := range []string{organisationDir(), userDir()} {
		for _, name := range sharedNames {
			paths = append(paths, machine.Join(folder, name))
		}
	}
	if root, ok := project.Root(cmp.Or(join(cwd, dir), cwd)); ok && file == "" {
		file = filepath.Join(root, project.ConfigName)
	}
	for _, path := range append(paths, join(cwd, file)) {
		f := l.open(path, Project, "")
		if f == nil || !f.Root.Has(key) {
			continue
		}
		var value T
		err := doc.Decode(f.Root.Get(key), &value)
		if err == nil {
			err = use(value)
		}
		if err != nil {
			l.fail(err)
		}
	}
	return errors.Join(l.errs...)
}

func (l *loader) addRedact(rules redact.Rules, scope Scope) {
	l.Redact = l.Redact.Merge(rules)
	if scope == Project {
		l.projectRedact = l.projectRedact.Merge(rules)
	}
}

// readProjectRedact lets the project's own file say what is a secret in a host's files too.
// Its mistakes are told where it is the configuration.
func (l *loader) readProjectRedact() {
	if slices.ContainsFunc(l.Files, func(f *File) bool { return f.Scope == Project && f.Host == host.Builtin.Name }) {
		return
	}
	var rules redact.Rules
	f, err := l.parse(filepath.Join(project.RootOr(l.Dir), project.ConfigName), Project)
	if err != nil || !f.Root.Has("redact") || doc.Decode(f.Root.Get("redact"), &rules) != nil {
		return
	}
	if _, err := redact.New(rules, nil); err == nil {
		l.addRedact(rules, Project)
	}
}

// projectRedactor hides the same for everyone who has the project.
func (c *Config) projectRedactor() *redact.Redactor {
	r, _ := redact.New(c.projectRedact, nil) // the rules were checked as they were read
	return r
}
