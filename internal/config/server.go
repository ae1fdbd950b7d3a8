package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/sandbox"
)

// The values of Server.Transport.
const (
	stdio      = "stdio"
	streamable = "http"
	sse        = "sse"
)

// A Scope says whose a file is.
type Scope string

// The scopes.
const (
	Organisation Scope = "organisation"
	User         Scope = "user"
	Project      Scope = "project"
	Scenario     Scope = "scenario"
)

// A Server is one server, resolved over all layers.
type Server struct {
	Name  string
	Pos   diag.Pos
	Scope Scope

	Enabled, Required bool
	// Skipped marks a server that is off by accident and not by choice, such
	// as one whose entry the host cannot load.
	Skipped bool
	// AlwaysLoad marks a server whose tools the host does not defer.
	AlwaysLoad bool
	// Trusted is false for a server that waits for the user to pin it.
	Trusted                                   bool
	StartTimeout, CallTimeout, RestartBackoff time.Duration

	// Replay or Fake, if set, is the file that stands in for a live server.
	Replay, Fake string
	// Transport is "stdio", "http" or "sse", also when a stand-in answers.
	Transport string
	// Confine and Container are as written. Launch has them with full paths.
	Confine   *sandbox.Confine
	Container *sandbox.Container

	reach
	// native is the reach that a host's files gave, whatever has been swapped in.
	native   *reach
	host     *host.Host
	settings []Value
	// shadows are the entries of the same name that this one replaced, the nearest first.
	shadows []*Server
	// off says why the server is not enabled. If barred, nothing can enable it.
	off    text
	barred bool
	// discovered marks a definition in a file that nobody named.
	discovered bool
	needsPin   bool
	// distrust says why the server is not trusted.
	distrust string
}

// A reach is how a live server is reached, with nothing expanded yet.
type reach struct {
	command, workdir, url, image, envFile text
	args                                  []text
	env, headers                          []variable
	// ambient holds NAME=value for what the host gives every program. If bare,
	// the program inherits only the basic variables, whatever the host.
	ambient []string
	bare    bool
	// dir is the base of relative paths, and the default folder of the program.
	dir    string
	expand dialect
	// ours marks an entry of a mcpbench.yaml.
	ours bool
	// refusal, if set, is why the server can never start.
	refusal *diag.Diagnostic
}

// A variable is an environment variable or a header.
type variable struct {
	name  string
	value text
	// from, if set, names the variable of our own environment whose value
	// follows value. If that is unset or blank, an optional variable is left
	// out, and any other stops the server.
	from     string
	optional bool
	// supplied marks a credential from a higher layer.
	supplied bool
}

func variables(m doc.Map[text]) []variable {
	vars := make([]variable, len(m))
	for i, e := range m {
		vars[i] = variable{name: e.Key, value: e.V}
	}
	return vars
}

func newServer(name string, pos diag.Pos, scope Scope) *Server {
	return &Server{Name: name, Pos: pos, Scope: scope, Enabled: true}
}

// Live reports whether the server is a real one, and not a stand-in.
func (s *Server) Live() bool { return s.Replay == "" && s.Fake == "" }

// Off says why the server is not enabled, and where.
func (s *Server) Off() (reason string, pos diag.Pos) { return s.off.V, s.off.Pos }

func (s *Server) disable(pos diag.Pos, reason string) {
	if !s.barred {
		s.Enabled, s.off = false, text{V: reason, Pos: pos}
	}
}

func (s *Server) bar(pos diag.Pos, reason string) {
	s.disable(pos, reason)
	s.barred = true
}

func (s *Server) enable() {
	if !s.barred {
		s.Enabled, s.off = true, text{}
	}
}

// note remembers where a setting came from, for check to show.
func (s *Server) note(key, value string, pos diag.Pos) {
	if pos != (diag.Pos{}) {
		s.settings = slices.DeleteFunc(s.settings, func(v Value) bool { return v.Key == key })
		s.settings = append(s.settings, Value{Key: key, Text: value, Pos: pos})
	}
}

// A Value is one setting of a server, and where it came from. A default has no Pos.
type Value struct {
	Key  string `json:"key"`
	Text string `json:"value"`
	diag.Pos
}

func (s *Server) setRequired(required doc.At[bool]) {
	if required.Set() {
		s.Required = required.V
		s.note("required", fmt.Sprint(required.V), required.Pos)
	}
}

// setTime takes a time above zero.
func (s *Server) setTime(field *time.Duration, key string, to doc.At[time.Duration]) {
	if to.V > 0 {
		*field = to.V
		s.note(key, to.V.String(), to.Pos)
	}
}

// times turns a host's count of units into a time.
func times(count doc.At[float64], unit time.Duration) doc.At[time.Duration] {
	const longest = float64(10_000 * time.Hour)
	return doc.At[time.Duration]{V: time.Duration(min(max(count.V, 0)*float64(unit), longest)), Pos: count.Pos}
}

// resolve makes a path absolute. An empty path stays empty.
func resolve(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return join(dir, path)
}

// join is resolve for hosts, to which ~ is a name like any other.
func join(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
