package config

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

// checkFilesForSecrets reads the whole text of each file that is meant to be
// committed, since a secret leaks as well from a comment or a key that nothing
// reads. It passes over the lines that the servers' entries have been blamed for.
func (k *checker) checkFilesForSecrets() {
	told := map[diag.Pos]bool{}
	for _, f := range k.findings {
		if f.Kind == CommittedSecret {
			told[diag.Pos{File: f.File, Line: f.Line}] = true
		}
	}
	root := project.GitRoot(k.Dir)
	for _, f := range k.Files {
		if _, inside := project.Within(root, f.Path); !inside || !k.inProject(f.Pos) {
			continue
		}
		for _, line := range k.secretLines(f) {
			if pos := (diag.Pos{File: f.Pos.File, Line: line}); !told[pos] {
				told[pos] = true
				k.noteKind(CommittedSecret, diag.Error, pos.Errorf("this line holds a secret, written in the file").
					Hintf("remove it, or refer to a variable; if the file was shared, revoke the secret"))
			}
		}
	}
}

// wildcard matches the * of a permission such as Bash(PASSWORD=* psql:*).
var wildcard = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`=\*([ )])|:\*(\))`) })

func (k *checker) secretLines(f *File) (lines []int) {
	text, harmless := wildcard().ReplaceAllString(strings.ReplaceAll(f.Content, ":-}", "}"), " $${ANY}$1$2"), k.harmlessValues(f)
	line, done := 1, 0
	for offset, value := range k.redactor.Locate(text) {
		line, done = line+strings.Count(text[done:offset], "\n"), offset
		// A pattern that is plain text gives away the secret that it hides.
		isPattern := func(p Text) bool {
			return p.Pos.File == f.Pos.File && p.Pos.Line == line && strings.ContainsAny(value, `\[(*+`)
		}
		if !harmless[lineValue{line, value}] && !slices.ContainsFunc(k.Redact.Patterns, isPattern) {
			lines = append(lines, line)
		}
	}
	// Only a switch beside it says that an input's default is a password.
	if inputs := f.Root.Get("inputs"); inputs != nil {
		for _, input := range inputs.Items {
			value := input.Get("default")
			if value != nil && input.Get("password").IsTrue() && k.redactor.Secrets(string(new(doc.Node).With("password", value).JSON())) != nil {
				lines = append(lines, value.Pos.Line)
			}
		}
	}
	return lines
}

type lineValue struct {
	line  int
	value string
}

// harmlessValues returns what a file's text alone may pass off as a secret: the
// words of a server that is itself named like one, which are judged with its
// entry, and the names of variables.
func (k *checker) harmlessValues(f *File) map[lineValue]bool {
	harmless := map[lineValue]bool{}
	add := func(pos diag.Pos, value string) {
		if pos.File == f.Pos.File {
			harmless[lineValue{pos.Line, value}] = true
		}
	}
	for _, s := range k.Servers {
		for _, entry := range append([]*Server{s}, s.shadows...) {
			for _, word := range append([]Text{entry.Command}, entry.Args...) {
				add(word.Pos, word.V)
			}
			for _, v := range slices.Concat(entry.Env, entry.Headers) {
				if v.From == strings.ToUpper(v.From) { // a token may stand where its variable's name should
					add(v.Value.Pos, v.From)
				}
			}
		}
	}
	return harmless
}
