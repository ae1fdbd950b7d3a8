package inputs

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/redact"
)

// A server acts on what it is sent. So no value names a real host, a place
// outside the server's folder or a running process, and none asks for a long wait.

// A role is what a property's name or format says that it stands for.
type role int

const (
	anyRole role = iota
	urlRole
	hostRole
	emailRole
	pathRole
	waitRole
	timeoutRole
	processRole
)

var rolesByWord = sync.OnceValue(func() map[string]role {
	roles := map[string]role{}
	for r, list := range map[role]string{
		urlRole:     "url uri iri link href endpoint webhook website origin proxy dsn",
		hostRole:    "host hostname domain address addr ip ipv4 ipv6 server",
		emailRole:   "email recipient cc bcc",
		pathRole:    "path file filename filepath dir directory folder source destination cwd root",
		waitRole:    "duration delay wait sleep time interval minute second sec millisecond milli ms",
		timeoutRole: "timeout deadline",
		processRole: "pid pgid process",
	} {
		for word := range strings.FieldsSeq(list) {
			roles[word], roles[word+"s"], roles[word+"es"] = r, r, r
		}
	}
	return roles
})

var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]+s?\b|[A-Z]?[a-z0-9]+|[A-Z]+`) })

// Words splits a name such as issueId or issue_id into lower-case words.
func Words(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(wordPattern().FindAllString(name, -1), " ")))
}

// roleOf returns the first of some roles that a property has.
func roleOf(name string, a *shape, among ...role) role {
	words := Words(name)
	if a.Format != nil {
		words = append(words, Words(a.Format.Name)...)
	}
	if text, _ := (*cmp.Or(a.Default, new(any))).(string); strings.Contains(a.Description, "URL") || strings.Contains(text, "://") {
		words = append(words, "url")
	}
	for _, r := range among {
		if slices.ContainsFunc(words, func(word string) bool { return rolesByWord()[word] == r }) {
			return r
		}
	}
	return anyRole
}

// addresses returns the only texts for a property that names a host, or nil.
// They use the names and numbers that RFC 2606, 5737 and 3849 reserve.
func addresses(name string, a *shape) []any {
	switch roleOf(name, a, emailRole, urlRole, hostRole) {
	case emailRole:
		return []any{"someone@example.invalid", "first.last+tag@mail.example.invalid"}
	case urlRole:
		return []any{"https://example.invalid/", "http://example.invalid:8080/a%20b?q=1&r=#top", "https://example.invalid/漢"}
	case hostRole:
		return []any{"example.invalid", "192.0.2.1", "2001:db8::1"}
	}
	return nil
}

// NamesHost reports whether arguments hold one of those addresses.
func NamesHost(arguments string) bool {
	return strings.Contains(arguments, "example.invalid") || strings.Contains(arguments, "192.0.2.1") || strings.Contains(arguments, "2001:db8::1")
}

// rootedTexts returns a text that starts with a slash, if a pattern demands one. Nothing can
// be made under /dev/null, so a tool that writes gets no other.
func (s *Schema) rootedTexts(a *shape) []any {
	texts := []string{"/dev/null/example", "/dev/null/example.txt", "/dev/null/example/"}
	if s.readOnly {
		texts = append(texts, "/example", "/example/example")
	}
	for _, text := range texts {
		if a.Pattern != nil && a.Pattern.MatchString(text) && !a.Pattern.MatchString(text[1:]) {
			return []any{text}
		}
	}
	return nil
}

// isRoute reports whether text is a path of a web API, and so of no file.
func isRoute(text string) bool {
	rest, rooted := strings.CutPrefix(text, "/")
	top, _, _ := strings.Cut(strings.ToLower(rest), "/")
	return rooted && Harmless(rest) && slices.Contains([]string{"api", "v1", "v2", "v3", "rest"}, top)
}

// avoidsDefault reports whether the server, left to its default, might wait or reach out.
func (s *Schema) avoidsDefault(f field) bool {
	return slices.ContainsFunc(s.shapesOf(f.schema), func(a *shape) bool {
		text, _ := (*cmp.Or(a.Default, new(any))).(string)
		isNumber := slices.Contains(a.types(), "number") || slices.Contains(a.types(), "integer")
		return strings.Contains(text, "://") || isNumber && a.Default != nil && *a.Default != nil && roleOf(f.name, a, waitRole, timeoutRole) != anyRole
	})
}

var harmful = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^[-/\\\\~.*]|^[A-Za-z]:|\\.\\.|://|@|\\w\\.[A-Za-z]{2,}|\\d\\.\\d+\\.\\d+\\.\\d|[;|&<>`$\\x00]|\\{\\{")
})

// Harmless reports whether text from elsewhere may be sent: it is no address,
// absolute path, option or redacted value, and a shell would see no command in it.
func Harmless(text string) bool {
	// These endings are no top-level domains, so what has one is a file's name.
	if ending := path.Ext(text); ending != text && slices.Contains([]string{".txt", ".json", ".csv", ".yaml", ".log", ".html", ".png", ".pdf"}, ending) {
		text = strings.TrimSuffix(text, ending)
	}
	return !harmful().MatchString(text) && !redact.HasPlaceholder(text)
}

// Takes reports whether a value from a server's result may stand for an argument.
func (s *Schema) Takes(name string, value any) bool {
	if text, ok := value.(string); ok && (text == "" || !Harmless(text)) {
		return false
	}
	return slices.ContainsFunc(s.shapesOf(s.root), func(a *shape) bool {
		f := a.property(name)
		return f.allows(value) && roleOf(name, s.shapesOf(f.schema)[0], urlRole, hostRole, emailRole, waitRole, timeoutRole) == anyRole
	})
}
