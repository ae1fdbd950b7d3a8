package config

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/sandbox"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// The values of Server.Transport.
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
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
	// NeededAt, if set, is where the project asks for a server that it leaves to
	// the user or the organisation to declare.
	NeededAt diag.Pos
	// Trusted is false for a server that waits for the user to pin it.
	Trusted                                   bool
	StartTimeout, CallTimeout, RestartBackoff time.Duration

	// Replay or Fake, if set, is the file that stands in for a live server.
	Replay, Fake string
	// Locked, if set, is the tools of a stand-in that is made from a lock. If it
	// is Incomplete, the stand-in does not start.
	Locked *trace.Catalog
	// Transport is "stdio", "http" or "sse", also when a stand-in answers.
	Transport string
	// Confine and Container are as written. Launch has them with full paths.
	Confine   *sandbox.Confine
	Container *sandbox.Container

	// Reach is as written too, and may hold secrets. Definition is safe to show.
	Reach
	// inHostFile is the reach that a host's files gave, whatever has been swapped in.
	inHostFile *Reach
	// declared is the reach before any swap. It is nil for a scenario's own server.
	declared *Reach
	host     *host.Host
	settings []Value
	// wrapper, if set, stands in front of the server in its file.
	wrapper *wrapper.Entry
	// shadows are the entries of the same name that this one replaced, the nearest first.
	shadows []*Server
	// off says why the server is not enabled. If forbidden, nothing can enable it.
	off       Text
	forbidden bool
	// idleTimeout, if set, takes the place of the host's.
	idleTimeout doc.At[time.Duration]
	// ownCallTimeout says that CallTimeout was given for this very server.
	ownCallTimeout bool
	// discovered marks a definition in a file that nobody named.
	discovered bool
	needsPin   bool
	// distrustReason says why the server is not trusted.
	distrustReason string
}

func newServer(name string, pos diag.Pos, scope Scope) *Server {
	return &Server{Name: name, Pos: pos, Scope: scope, Enabled: true}
}

// Live reports whether the server is a real one, and not a stand-in.
func (s *Server) Live() bool { return s.Replay == "" && s.Fake == "" && s.Locked == nil }

// Off says why the server is not enabled, and where.
func (s *Server) Off() (reason string, pos diag.Pos) { return s.off.V, s.off.Pos }

// disable turns the server off by choice, so it is not Skipped.
func (s *Server) disable(pos diag.Pos, reason string) {
	s.Skipped = false
	if !s.forbidden {
		s.Enabled, s.off = false, Text{V: reason, Pos: pos}
	}
}

func (s *Server) enable() {
	if !s.forbidden {
		s.Enabled, s.off = true, Text{}
	}
}

// shadow records that s takes the place of another entry of its name.
func (s *Server) shadow(replaced *Server) {
	s.shadows = slices.Concat(s.shadows, []*Server{replaced}, replaced.shadows)
}

// recordSetting remembers where a setting came from, for check to show.
func (s *Server) recordSetting(key, value string, pos diag.Pos) {
	if pos != (diag.Pos{}) {
		s.settings = slices.DeleteFunc(s.settings, func(v Value) bool { return v.Key == key })
		s.settings = append(s.settings, Value{Key: key, Text: value, Pos: pos})
	}
}

func (s *Server) setRequired(required doc.At[bool]) {
	if required.Set() {
		s.Required = required.V
		s.recordSetting("required", fmt.Sprint(required.V), required.Pos)
	}
}

// setTimes takes those that are above zero.
func (s *Server) setTimes(start, call, backoff doc.At[time.Duration]) {
	set := func(field *time.Duration, key string, to doc.At[time.Duration]) {
		if to.V > 0 {
			*field = to.V
			s.recordSetting(key, to.V.String(), to.Pos)
		}
	}
	set(&s.StartTimeout, "start_timeout", start)
	set(&s.CallTimeout, "call_timeout", call)
	set(&s.RestartBackoff, "restart_backoff", backoff)
	s.ownCallTimeout = s.ownCallTimeout || call.V > 0
}

// IdleTimeout returns how long h lets a call show no progress, or zero for no
// such limit. A call timeout of the server's own is the only limit.
func (s *Server) IdleTimeout(h *host.Host) time.Duration {
	switch {
	case s.ownCallTimeout:
		return 0
	case s.idleTimeout.Set():
		return s.idleTimeout.V
	case s.Transport != Stdio:
		return cmp.Or(h.RemoteIdleTimeout, h.IdleTimeout)
	}
	return h.IdleTimeout
}

// SettingAt returns where a setting, such as call_timeout, was given, or else the server's own place.
func (s *Server) SettingAt(key string) diag.Pos {
	if i := slices.IndexFunc(s.settings, func(v Value) bool { return v.Key == key }); i >= 0 {
		return s.settings[i].Pos
	}
	if key == "idle_timeout" && s.idleTimeout.Set() {
		return s.idleTimeout.Pos
	}
	return s.Pos
}
