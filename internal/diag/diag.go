// Package diag is the one form in which a bad file or a failed check is told.
package diag

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// A Pos is a place in a file. Lines and columns count from 1; zero is unknown.
type Pos struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Source is the text of the line. It may hold a secret, so it is redacted
	// on the way out like any other text, and never stored with the position.
	Source string `json:"-"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns a diagnostic at p.
func (p Pos) Errorf(format string, args ...any) *Diagnostic {
	return &Diagnostic{Pos: p, Message: fmt.Sprintf(format, args...)}
}

// Errorf returns a diagnostic that is about no file.
func Errorf(format string, args ...any) *Diagnostic { return Pos{}.Errorf(format, args...) }

// A Diagnostic says what is wrong, where, and what to do about it. Several
// travel as one error through errors.Join.
type Diagnostic struct {
	Pos
	Message  string
	Expected string
	Actual   string
	// Diff, if set, is a unified diff of the two.
	Diff string
	Hint string
}

// First returns the first diagnostic in err, or nil if it holds none.
func First(err error) *Diagnostic {
	d, _ := errors.AsType[*Diagnostic](err)
	return d
}

// Hintf sets the hint and returns d.
func (d *Diagnostic) Hintf(format string, args ...any) *Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

// Suggest sets a hint that names the choice nearest to a mistyped word or,
// if none is near, lists the choices. It returns d.
//
// If the word is a key in the source line, only the key is quoted: redaction
// goes by keys, and cannot tell that a mistyped one holds a secret.
func (d *Diagnostic) Suggest(word string, choices []string) *Diagnostic {
	const mostListed = 20
	d.Source = keyOnly(d.Source, word)
	if near := Nearest(word, choices); near != "" {
		return d.Hintf("did you mean %q?", near)
	}
	if len(choices) == 0 || len(choices) > mostListed {
		return d
	}
	return d.Hintf("use one of: %s", strings.Join(choices, ", "))
}

// Elided ends a source line of which only a key is quoted.
const Elided = " …"

// keyOnly blanks all of a line but a key, which stays in its column.
func keyOnly(line, key string) string {
	if key == "" || !strings.Contains(line, key) || !utf8.ValidString(key) {
		return line
	}
	at := regexp.MustCompile(`(?:^|[\s{,.])(["']?` + regexp.QuoteMeta(key) + `["']?\s*[:=])\s*\S`).FindStringSubmatchIndex(line)
	if at == nil {
		return line
	}
	return strings.Repeat(" ", utf8.RuneCountInString(line[:at[2]])) + line[at[2]:at[3]] + Elided
}

func (d *Diagnostic) Error() string {
	var b strings.Builder
	if d.File != "" {
		fmt.Fprintf(&b, "%v: ", d.Pos)
	}
	b.WriteString(d.Message)
	if source := strings.TrimSpace(d.Source); source != "" && len(source) <= maxSource {
		fmt.Fprintf(&b, "\n  %d | %s", d.Line, source)
	}
	for _, line := range [][2]string{{"expected", d.Expected}, {"actual", d.Actual}, {"hint", d.Hint}} {
		if line[1] != "" {
			fmt.Fprintf(&b, "\n  %s: %s", line[0], line[1])
		}
	}
	if d.Diff != "" {
		b.WriteString("\n  " + strings.ReplaceAll(d.Diff, "\n", "\n  "))
	}
	return b.String()
}

// A longer line is left out, not cut: redaction would miss half a secret.
const maxSource = 400

// Nearest returns the choice that word most likely misspells, or "".
func Nearest(word string, choices []string) string {
	best, bound := "", min(max(2, len(word)/3), 4)+1
	for _, choice := range choices {
		d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice))
		if d < bound && d < len(choice) {
			best, bound = choice, d
		}
	}
	return best
}
