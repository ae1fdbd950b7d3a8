package wrapper

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
)

// A Server is an entry that is to be wrapped.
type Server struct {
	Name   string
	Path   []string
	Remote bool
	// Capture, if set, is its level unless the Recorder has one.
	Capture string
}

// Wrap returns the text of a file with a recorder in front of some of its servers.
// Left says, by name, why any of them is left as it is.
func Wrap(file, text string, servers []Server, r Recorder) (wrapped string, left map[string]error) {
	wrapped, left, err := wrapAll(file, text, servers, r)
	if err == nil {
		return wrapped, left
	}
	if len(servers) == 1 {
		return text, map[string]error{servers[0].Name: doc.ErrLayout}
	}
	// Some entry would not come back as it is, and the others need not suffer.
	wrapped, left = text, map[string]error{}
	for half := range slices.Chunk(servers, (len(servers)+1)/2) {
		var more map[string]error
		wrapped, more = Wrap(file, wrapped, half, r)
		maps.Copy(left, more)
	}
	return wrapped, left
}

// wrapAll fails unless unwrapping its result gives text again.
func wrapAll(file, text string, servers []Server, r Recorder) (wrapped string, left map[string]error, err error) {
	s, err := doc.Splice(file, text)
	if err != nil {
		return "", nil, err
	}
	left, done := map[string]error{}, map[string]bool{}
	for _, server := range servers {
		w := wrapping{Splicer: s, Server: server, recorder: r, node: s.Root.At(server.Path...)}
		if err := w.wrap(); err != nil {
			left[server.Name] = err
		} else {
			done[fmt.Sprintf("%q", server.Path)] = true
		}
	}
	wrapped, err = s.Text(false)
	if err != nil {
		return "", nil, err
	}
	back, _, err := Unwrap(file, wrapped, false, func(e *Entry) bool { return done[fmt.Sprintf("%q", e.Path)] && e.Faithful() })
	if err == nil && back != text {
		err = doc.ErrLayout
	}
	return wrapped, left, err
}

type wrapping struct {
	*doc.Splicer
	Server
	recorder Recorder
	node     *doc.Node
}

// wrap edits nothing if it fails.
func (w wrapping) wrap() error {
	if strings.ContainsAny(w.Name, "${") {
		return errors.New("the host would take its name for a variable")
	}
	if w.Remote {
		return w.wrapRemote()
	}
	return w.wrapProgram()
}

// arguments returns those of the wrapper, each as it is written.
func (w wrapping) arguments(was origin, more ...string) []string {
	words := []string{"record", "--name", w.Name}
	for _, name := range RecorderFlags {
		value := w.recorder.Flags[name]
		if name == "capture" {
			value = cmp.Or(value, w.Capture)
		}
		if value != "" {
			words = append(words, "--"+name, value)
		}
	}
	words = slices.Concat(words, []string{Marker, was.String()}, more)
	for i, word := range words {
		words[i] = doc.Quote(word)
	}
	return words
}

func list(raws ...string) string { return "[" + strings.Join(raws, ", ") + "]" }

func (w wrapping) wrapProgram() error {
	command, program := at(w.Path, "command"), doc.Quote(w.recorder.Program)
	switch args := w.node.Get("args"); {
	case w.node.Get("command").Kind == doc.List:
		w.Prepend(command, append([]string{program}, w.arguments(origin{}, "--")...)...)
	case args == nil:
		w.Replace(command, list(append(w.arguments(origin{}, "--"), w.Raw(command))...))
		w.Rename(command, "args")
		w.InsertBefore(command, "command", program)
	case args.Kind == doc.List:
		w.Prepend(at(w.Path, "args"), append(w.arguments(origin{args: true}, "--"), w.Raw(command))...)
		w.Replace(command, program)
	default:
		return errors.New("its args are not a list")
	}
	return nil
}

// hostOnlyKeys make the host itself log in or make headers, which it does only for a URL.
var hostOnlyKeys = []string{"headersHelper", "http_headers_helper", "auth", "oauth", "oauth_resource", "scopes", "oauthScopes", "authProviderType"}

func (w wrapping) remoteOrigin() (origin, error) {
	n := w.node
	was := origin{kind: text(n.Get("type")), url: firstKey(n, urlKeys), headers: firstKey(n, headerKeys)}
	for _, key := range hostOnlyKeys {
		if value := n.Get(key); value != nil && (key != "oauth" || value.Text != "false") {
			return was, fmt.Errorf("the host would not use its %s for a recorder", key)
		}
	}
	scheme, _, _ := strings.Cut(text(n.Get(was.url)), "://")
	switch {
	case was.kind != "" && programTypes[was.kind] == "", slices.Contains([]string{"ws", "wss", "unix", "pipe"}, scheme):
		return was, errors.New("mcpbench does not speak its transport")
	case was.headers != "" && n.Get(was.headers).Kind != doc.Object:
		return was, errors.New("its headers are not a mapping")
	case n.With(was.url, nil).Has(append([]string{"command"}, urlKeys...)...):
		return was, errors.New("it has more than one way to be reached")
	}
	return was, nil
}

func (w wrapping) wrapRemote() error {
	was, err := w.remoteOrigin()
	if err != nil {
		return err
	}
	for _, key := range asideKeys {
		if w.node.Has(key) {
			w.Rename(at(w.Path, key), asidePrefix+key)
		}
	}
	url, listKey := at(w.Path, was.url), "args"
	if was.kind != "" {
		w.ReplaceWord(at(w.Path, "type"), programTypes[was.kind])
	}
	flags, passed := remoteFlags(was, w.renameHeaders(was), w.node.Get(headersFromKey), w.node.Get(bearerKey))
	words := w.arguments(was, flags...)
	if program := doc.Quote(w.recorder.Program); was.kind == "remote" {
		listKey, words = "command", append([]string{program}, words...)
	} else {
		w.InsertBefore(url, "command", program)
	}
	if passed != nil {
		w.InsertBefore(url, passedKey, doc.QuoteList(passed))
	}
	// The url's place goes to one of the new keys, which remembers it so.
	if was.headers == "" {
		w.InsertBefore(url, listKey, list(words...))
		w.Rename(url, was.envKey())
		w.Replace(url, "{"+w.Member(urlVariable, w.Raw(url))+"}")
	} else {
		w.InsertFirst(at(w.Path, was.headers), urlVariable, w.Raw(url))
		w.Rename(url, listKey)
		w.Replace(url, list(words...))
	}
	return nil
}

// renameHeaders turns the mapping of headers into one of variables.
func (w wrapping) renameHeaders(was origin) (headers []header) {
	if was.headers == "" {
		return nil
	}
	w.Rename(at(w.Path, was.headers), was.envKey())
	for i, m := range w.node.Get(was.headers).Members {
		h := header{m.Key, headerPrefix + strings.Map(func(c rune) rune {
			if 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
				return c
			}
			return '_'
		}, strings.ToUpper(m.Key))}
		if slices.ContainsFunc(headers, func(other header) bool { return other.variable == h.variable }) {
			h.variable += fmt.Sprint("_", i+1)
		}
		w.Rename(at(w.Path, was.headers, m.Key), h.variable)
		headers = append(headers, h)
	}
	return headers
}
