package config

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/host"
)

// A Launch keeps the references to a fresh folder and to free ports, as they
// get their values only when the server starts.
const (
	TempReference = "${MCPBENCH_TMP}"
	PortReference = "${MCPBENCH_PORT}"
)

// WorkspaceReference matches those two, and a further port such as ${MCPBENCH_PORT_2}.
var WorkspaceReference = regexp.MustCompile(`\$\{MCPBENCH_(?:TMP|PORT(?:_\w+)?)\}`)

// MapText returns a copy of the launch in which fill has rewritten all that may hold a reference.
func (l Launch) MapText(fill func(string) string) Launch {
	each := func(texts []string) []string {
		texts = slices.Clone(texts)
		for i := range texts {
			texts[i] = fill(texts[i])
		}
		return texts
	}
	l.Argv, l.Dir, l.Env, l.Declared, l.URL = each(l.Argv), fill(l.Dir), each(l.Env), each(l.Declared), fill(l.URL)
	header := http.Header{}
	for name, values := range l.Header {
		header[name] = each(values)
	}
	l.Header = header
	if l.Confine != nil {
		l.Confine = new(*l.Confine)
		l.Confine.Read, l.Confine.Write = each(l.Confine.Read), each(l.Confine.Write)
	}
	if l.Container != nil {
		l.Container = new(*l.Container)
		l.Container.Mounts = slices.Clone(l.Container.Mounts)
		for i, mount := range l.Container.Mounts {
			l.Container.Mounts[i].From = fill(mount.From)
		}
	}
	return l
}

// Mentions reports whether the launch holds a reference that starts so.
func (l Launch) Mentions(reference string) (found bool) {
	l.MapText(func(text string) string {
		found = found || strings.Contains(text, reference)
		return text
	})
	return found
}

// startsItsURL reports whether the command is started to serve the URL. To a host, it would be ignored.
func (r *Reach) startsItsURL() bool { return r.ownFormat && r.Command.Set() && r.URL.Set() }

// SampleURL returns the URL with some port in place of each reference, so that it can be parsed.
func (l Launch) SampleURL() string { return WorkspaceReference.ReplaceAllLiteralString(l.URL, "1") }

// Command returns the launch of a scenario's own command, by the rules for its
// own servers: it starts in dir, and inherits only the basic variables.
func Command(argv []Text, dir string) (Launch, error) {
	s := &Server{Trusted: true, host: host.Builtin, Reach: Reach{Command: argv[0], Args: argv[1:], BaseDir: dir, Resolve: resolveOwn, ownFormat: true}}
	for _, reference := range []string{TempReference, PortReference} {
		s.Env = append(s.Env, Variable{Name: strings.Trim(reference, "${}"), Value: Text{V: reference}})
	}
	return s.Launch()
}
