package policy

import (
	"path"
	"strings"
)

const wildcards = `*?[\`

// Literal returns the glob for just this name. A pattern may not hold some
// characters at all, or a dot or a space in some places, so ? stands for those.
func Literal(name string) string {
	var b strings.Builder
	for i, r := range name {
		atEdge := i == 0 || i == len(name)-1
		switch {
		case strings.ContainsRune(wildcards, r):
			b.WriteString(`\` + string(r))
		case strings.ContainsRune(",{|", r), r == ' ' && atEdge, r == '.' && (atEdge || name[i-1] == '.'):
			b.WriteByte('?')
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// StarGlob returns the glob for text in which only * is a wildcard.
func StarGlob(text string) string {
	return strings.NewReplacer(`\`, `\\`, "?", `\?`, "[", `\[`).Replace(text)
}

// MatchText reports whether a glob matches text that is not a tool's name.
func MatchText(glob, text string) bool { return match(ownSpelling.Fold(glob), ownSpelling.Fold(text)) }

func match(glob, name string) bool {
	ok, _ := path.Match(glob, name)
	return ok || glob == name
}
