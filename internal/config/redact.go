package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// RedactRules returns the redact rules of the organisation, the user and the
// project at dir, or of file in place of the project's. It looks at no other
// key, but fails on a file that it cannot parse, whose rules it would miss.
func RedactRules(dir, file string) (redact.Rules, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return redact.Rules{}, err
	}
	l := &loader{Config: &Config{}, cwd: cwd}
	var paths []string
	for _, name := range sharedNames {
		paths = append(paths, machine.Join(organisationDir(), name), machine.Join(userDir(), name))
	}
	if root, ok := project.Root(cmp.Or(join(cwd, dir), cwd)); ok && file == "" {
		file = filepath.Join(root, project.ConfigName)
	}
	for _, path := range append(paths, join(cwd, file)) {
		f := l.open(path, Project, "")
		if f == nil || !f.Root.Has("redact") {
			continue
		}
		var rules redact.Rules
		if err := doc.Decode(f.Root.Get("redact"), &rules); err != nil {
			l.fail(err)
		} else {
			l.Redact = l.Redact.Merge(rules)
		}
	}
	return l.Redact, errors.Join(l.errs...)
}
