// Package wrapper puts mcpbench record in front of a server in a host's file, and
// takes it out again. It renames keys and moves values as they are written, and the
// wrapper's own arguments say what it did, so the entry is all that unwrapping needs.
//
// Entries are told apart by their keys, which the hosts largely share.
package wrapper

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
)

// A Recorder says which mcpbench records, and how.
type Recorder struct {
	Program string
	// Flags holds the values of those RecorderFlags that are given.
	Flags map[string]string
}

// RecorderFlags are the flags of record that change nothing of the session.
var RecorderFlags = []string{"project", "db", "capture", "state-home", "config-home"}

// HomeVariables gives, by flag, each variable that says where the user's keys, logins and rules are.
var HomeVariables = map[string]string{"state-home": "XDG_STATE_HOME", "config-home": "XDG_CONFIG_HOME"}

// Covers reports whether r is the wanted program, with at least the wanted flags.
func (r Recorder) Covers(wanted Recorder) bool {
	for name, value := range wanted.Flags {
		if r.Flags[name] != value {
			return false
		}
	}
	return r.Program == wanted.Program
}

// Marker is the flag that lists the keys which the entry had. No file without it has a wrapper.
const Marker = "--was"

// A remote server's address and headers reach the recorder in these variables, so that no process list shows them.
const (
	urlVariable  = "MCPBENCH_URL"
	headerPrefix = "MCPBENCH_HEADER_"
)

// The keys of Codex that name variables of the host's own environment, and the one that passes such variables to a program.
const (
	bearerKey      = "bearer_token_env_var"
	headersFromKey = "env_http_headers"
	passedKey      = "env_vars"
)

// asidePrefix renames the asideKeys of a remote server, which would mean something else to a program.
const asidePrefix = "unwrapped_"

var (
	asideKeys  = []string{"args", "env", "environment", "cwd", "envFile", passedKey, bearerKey, headersFromKey, "oauth"}
	urlKeys    = []string{"url", "httpUrl", "serverUrl"}
	headerKeys = []string{"headers", "http_headers"}
	// programTypes gives, for each type of a remote server, the same host's type for a program.
	programTypes = map[string]string{"http": "stdio", "streamable-http": "stdio", "streamableHttp": "stdio", "sse": "stdio", "remote": "local"}
)

// An origin is what the Marker says of the entry as it was.
type origin struct {
	// args says that a program had a list of arguments.
	args bool
	// kind is a remote server's type, and url and headers are its keys for those.
	kind, url, headers string
}

func (o origin) String() string {
	if o.url == "" {
		return map[bool]string{false: "command", true: "command,args"}[o.args]
	}
	return strings.Trim(strings.Join([]string{o.kind, o.url, o.headers}, ","), ",")
}

func parseOrigin(text string) (o origin, ok bool) {
	for word := range strings.SplitSeq(text, ",") {
		switch {
		case word == "args":
			o.args = true
		case programTypes[word] != "":
			o.kind = word
		case slices.Contains(urlKeys, word):
			o.url = word
		case slices.Contains(headerKeys, word):
			o.headers = word
		}
	}
	return o, o.String() == text
}

// envKey returns the key of a program's variables, for a host with this type of remote server.
func (o origin) envKey() string {
	if o.kind == "remote" {
		return "environment"
	}
	return "env"
}

// An Entry is a server that has something of a wrapper's shape in front of it.
type Entry struct {
	// Path leads to the mapping with the command.
	Path []string
	Node *doc.Node
	Name string
	Recorder

	was origin
	// listKey holds the words: "command" if that is a list, and otherwise "args".
	listKey string
	// own counts the wrapper's items in that list, and inner the words of the server's command line.
	own, inner int
	// remoteFlags are the names and values of the flags that are not RecorderFlags.
	remoteFlags []string
	malformed   bool
}

// Find returns the wrapped entries of a file.
func Find(root *doc.Node) (found []*Entry) {
	Walk(root, func(path []string, n *doc.Node) {
		if last := len(found) - 1; last >= 0 && len(path) > len(found[last].Path) && slices.Equal(path[:len(found[last].Path)], found[last].Path) {
			return // what lies within an entry is no server
		}
		if e := Read(n); e != nil {
			e.Path, found = slices.Clone(path), append(found, e)
		}
	})
	return found
}

// Walk visits each mapping of a file. The path is valid only during the visit.
func Walk(root *doc.Node, visit func(path []string, n *doc.Node)) {
	var walk func([]string, *doc.Node)
	walk = func(path []string, n *doc.Node) {
		if n.Kind == doc.Object {
			visit(path, n)
		}
		for _, m := range n.Members {
			walk(append(path, m.Key), m.Value)
		}
		for i, item := range n.Items {
			walk(append(path, strconv.Itoa(i)), item)
		}
	}
	walk(nil, root)
}

// Words returns the command and the arguments of an entry, which has none if it is remote.
func Words(n *doc.Node) []*doc.Node {
	command := n.Get("command")
	switch {
	case command == nil:
		return nil
	case command.Kind == doc.List:
		return command.Items
	}
	return append([]*doc.Node{command}, cmp.Or(n.Get("args"), new(doc.Node)).Items...)
}

// URL returns the address of an entry, or nil.
func URL(n *doc.Node) *doc.Node { return n.Get(firstKey(n, urlKeys)) }

// firstKey returns the first of the keys that n has, or "".
func firstKey(n *doc.Node, keys []string) string {
	if i := slices.IndexFunc(keys, func(key string) bool { return n.Has(key) }); i >= 0 {
		return keys[i]
	}
	return ""
}

// Read takes an entry's flags as record would, and returns nil for what is no wrapper.
func Read(n *doc.Node) *Entry {
	words := texts(Words(n))
	if len(words) < 2 || words[1] != "record" {
		return nil
	}
	e := &Entry{Node: n, Recorder: Recorder{Program: words[0], Flags: map[string]string{}}, listKey: "args"}
	rest, marked := words[2:], false
	for len(rest) > 0 && rest[0] != "--" {
		name, isFlag := strings.CutPrefix(rest[0], "--")
		name, value, joined := strings.Cut(name, "=")
		rest = rest[1:]
		if !isFlag || !joined && len(rest) == 0 {
			return nil
		}
		if !joined {
			value, rest = rest[0], rest[1:]
		}
		switch {
		case "--"+name == Marker:
			e.was, marked = parseOrigin(value)
		case name == "name":
			e.Name = value
		case slices.Contains(RecorderFlags, name):
			e.Flags[name] = value
			e.malformed = e.malformed || name == "capture" && value != "full" && value != "summary"
		default:
			e.remoteFlags = append(e.remoteFlags, "--"+name, value)
		}
	}
	if !marked || e.Remote() != (len(rest) == 0) || len(rest) == 1 {
		return nil
	}
	e.inner = max(0, len(rest)-1)
	e.own = len(words) - e.inner
	if n.Get("command").Kind == doc.List {
		e.listKey = "command"
	} else {
		e.own--
	}
	return e
}

// Remote reports whether the server behind the wrapper is reached by a URL.
func (e *Entry) Remote() bool { return e.was.url != "" }

// Runs reports whether the wrapper starts just this command line.
func (e *Entry) Runs(words []*doc.Node) bool {
	own := texts(Words(e.Node))
	return slices.Equal(own[len(own)-e.inner:], texts(words))
}

// Faithful reports whether, if its Program is mcpbench, the entry does just what
// it would do unwrapped. One with a fault, say, or a variable of its own does not.
func (e *Entry) Faithful() bool {
	n := e.Node
	if e.malformed || !e.Remote() {
		return !e.malformed && e.remoteFlags == nil
	}
	headers, err := e.headers()
	flags, passed := remoteFlags(e.was, headers, n.Get(asidePrefix+headersFromKey), n.Get(asidePrefix+bearerKey))
	// Any of these would either count for the wrapper alone, or only without it.
	others := slices.DeleteFunc(slices.Concat(asideKeys, urlKeys, headerKeys, hostOnlyKeys), func(key string) bool {
		return key == e.listKey || key == e.was.envKey() || key == passedKey
	})
	if oauth := n.Get(asidePrefix + "oauth"); oauth != nil && oauth.Text != "false" {
		return false
	}
	return err == nil && slices.Equal(flags, e.remoteFlags) && !n.Has(others...) && text(n.Get("type")) == programTypes[e.was.kind] &&
		n.Has(passedKey) == (passed != nil) && slices.Equal(passed, texts(cmp.Or(n.Get(passedKey), new(doc.Node)).Items))
}

// A header is one of a remote server's, and the variable that carries its value.
type header struct{ name, variable string }

// remoteFlags returns the flags that reach a remote server, and the variables that the host must pass on for them.
func remoteFlags(was origin, headers []header, headersFrom, bearer *doc.Node) (flags, passed []string) {
	flags = []string{"--url-env", urlVariable}
	if was.kind == "sse" {
		flags = append(flags, "--transport", "sse")
	}
	for _, h := range headers {
		flags = append(flags, "--header-env", h.name+"="+h.variable)
	}
	for _, m := range cmp.Or(headersFrom, new(doc.Node)).Members {
		flags, passed = append(flags, "--header-env", m.Key+"="+m.Value.Text), append(passed, m.Value.Text)
	}
	if bearer != nil {
		flags, passed = append(flags, "--bearer-env", bearer.Text), append(passed, bearer.Text)
	}
	return flags, passed
}

func text(n *doc.Node) string { return cmp.Or(n, new(doc.Node)).Text }

func texts(nodes []*doc.Node) (all []string) {
	for _, n := range nodes {
		all = append(all, n.Text)
	}
	return all
}

// at returns the path of a key below another.
func at(path []string, keys ...string) []string { return slices.Concat(path, keys) }
