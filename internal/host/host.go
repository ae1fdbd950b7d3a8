// Package host has the terms in which an agent host is described, apart from
// its files: how it treats its servers, what it shows its model, and how the
// real program is run. It knows no particular host; those are in package hosts.
package host

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/project"
)

// Restart says what a host does about a server that has ended.
type Restart uint8

// The ways to restart.
const (
	// AfterBackoff starts the server again by itself, once a delay has passed.
	AfterBackoff Restart = iota
	// OnCallAfterBackoff starts it for the first call that comes after the delay.
	OnCallAfterBackoff
	// OnCall starts it for the next call.
	OnCall
	// Never leaves a program dead. A remote server is tried again for the next call.
	Never
	// NeverAtAll leaves a remote server down too, even if only its session has expired.
	NeverAtAll
)

// A Host says how one agent host behaves. The harness imitates it from this alone.
type Host struct {
	// Name is what --host takes, and Title what people call the host.
	Name, Title string
	// Checked is the version of the host that this was checked against.
	Checked string
	// Assumed marks a host of which only the files are known.
	Assumed bool

	// These apply to a server that does not set its own.
	StartTimeout, CallTimeout, RestartBackoff time.Duration
	// TimeoutSetting is what gives a server's calls one minute, as the host's file writes it.
	TimeoutSetting string
	// IdleTimeout, if set, ends a call that shows no progress for that long, and
	// RemoteIdleTimeout takes its place for a remote server.
	IdleTimeout, RemoteIdleTimeout time.Duration
	// StartAttempts is how often a first start is tried.
	StartAttempts int
	// SerialStart starts servers one at a time, in the file's order.
	SerialStart bool
	// AllRequired makes any server's failure to start stop the host.
	AllRequired bool
	Restart     Restart
	// RenewsSession opens a new HTTP session when a call finds the old one
	// expired, and sends the call again.
	RenewsSession bool
	// HideAfterError withdraws a server's tools for good after any failed call
	// but a tool error.
	HideAfterError bool

	// Inherits names the variables that a child gets from the host's own
	// environment. If it is nil, the child gets them all.
	Inherits []string
	// Withholds, if set, picks those of them that a child does not get after all.
	Withholds func(name, value string) bool

	// Capabilities is the JSON of what the host tells a server that it may ask
	// for. It is empty where that is not known. One that has roots gives its folder.
	Capabilities string
	// StdioCapabilities are those that it adds for a program.
	StdioCapabilities string
	// Legacy, if set, is the one protocol revision that the host opens with.
	// Otherwise it tries server/discover first.
	Legacy string
	// RemoteLegacy takes its place for a remote server.
	RemoteLegacy string
	// Fallback, if set, is the revision that it opens with over HTTP+SSE, and when it tries
	// a start again. A server that cannot be reached at all always gets that second try.
	Fallback string
	// RejectsGreeting, if set, returns why a result of initialize fails the start, or "".
	RejectsGreeting func(result gjson.Result) string
	// RejectsPage, if set, returns why a result of tools/list costs the server all its tools, or "".
	RejectsPage func(result string) string
	// ChecksModernOutput holds a result of the stateless protocol to its tool's output schema, formats included.
	ChecksModernOutput bool
	// NeedsDeclared uses neither the tools nor the resources of a server that does not declare that capability.
	NeedsDeclared bool
	// ReadsExecution counts a tool's execution among the fields that may be Mistyped.
	ReadsExecution bool
	// Mistyped is what a tool costs in which a field has the wrong kind of value.
	Mistyped Loss
	// StrictUnicode cannot read a reply that holds half of a surrogate pair.
	StrictUnicode bool
	// FirstPageOnly ignores nextCursor.
	FirstPageOnly bool
	// RejectsEndlessList fails the start of a server whose cursor repeats.
	RejectsEndlessList bool
	// ReadsMalformed fails a call at once on a reply that has its id and is not valid JSON.
	ReadsMalformed bool
	// WaitsOnBrokenStream leaves a call to time out when its HTTP response ends without the reply.
	WaitsOnBrokenStream bool
	// IgnoresListChanged keeps the first tool list for the whole session.
	IgnoresListChanged bool
	// SilentTimeout sends no cancellation when a call times out.
	SilentTimeout bool

	Model Model
	// Syntax is nil if the host's files cannot choose among tools.
	Syntax *Syntax
	// Program is nil if the real host cannot be driven.
	Program *Program
}

// Builtin is mcpbench's own harness.
var Builtin = &Host{
	Name: "mcpbench", Title: "mcpbench",
	StartTimeout: 30 * time.Second, CallTimeout: 60 * time.Second, RestartBackoff: time.Second,
	StartAttempts: 1, TimeoutSetting: "call_timeout: 1m",
	// Where TLS is inspected, npx hangs without the paths of the certificates.
	Inherits: append([]string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_DIR", "SSL_CERT_FILE"}, BasicEnv...),
	Syntax: &Syntax{File: project.ConfigName, Comments: true, Write: func(choices []Choice) string {
		return AllowList(choices, "profiles", "suggested", "allow")
	}},
}

// BasicEnv is what a program needs to run at all, on Unix and then on Windows.
var BasicEnv = []string{
	"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER", "__CF_USER_TEXT_ENCODING",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES", "SYSTEMDRIVE",
	"SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// WithAssumedLimits completes a host that does not publish its limits. It gets
// ours, and restarts a server for the next call.
func WithAssumedLimits(h Host) *Host {
	h.StartTimeout, h.CallTimeout, h.RestartBackoff = Builtin.StartTimeout, Builtin.CallTimeout, Builtin.RestartBackoff
	h.StartAttempts, h.Restart = Builtin.StartAttempts, OnCall
	return &h
}
