// Package host is the table of how each agent host behaves once its
// configuration is read. The harness imitates a host from this table alone.
package host

import "time"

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
)

// A Host is one row of the table.
type Host struct {
	// Name is what --host takes.
	Name string
	// Checked is the version of the host that the row was checked against.
	Checked string

	// These apply to a server that does not set its own.
	StartTimeout, CallTimeout, RestartBackoff time.Duration
	// IdleTimeout, if set, ends a call that shows no progress for that long.
	IdleTimeout time.Duration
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

	// Legacy, if set, is the one protocol revision that the host opens with.
	// Otherwise it tries server/discover first.
	Legacy string
	// FirstPageOnly ignores nextCursor.
	FirstPageOnly bool
	// RejectsEndlessList fails the start of a server whose cursor repeats.
	RejectsEndlessList bool
	// ReadsMalformed fails a call at once on a reply that has its id and is not valid JSON.
	ReadsMalformed bool
	// IgnoresListChanged keeps the first tool list for the whole session.
	IgnoresListChanged bool
	// SilentTimeout sends no cancellation when a call times out.
	SilentTimeout bool

	Model Model
}

// Builtin is mcpbench's own harness.
var Builtin = &Host{
	Name:         "mcpbench",
	StartTimeout: 30 * time.Second, CallTimeout: 60 * time.Second, RestartBackoff: time.Second,
	StartAttempts: 1,
	// Where TLS is inspected, npx hangs without the paths of the certificates.
	Inherits: append([]string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_DIR", "SSL_CERT_FILE"}, basicEnv...),
}

// basicEnv is what a program needs to run at all, on Unix and then on Windows.
var basicEnv = []string{
	"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER", "__CF_USER_TEXT_ENCODING",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES", "SYSTEMDRIVE",
	"SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// All lists every host.
var All = []*Host{
	Builtin,
	{
		Name: "neocode", Checked: "a5b9f73",
		StartTimeout: 5 * time.Second, CallTimeout: 15 * time.Second, RestartBackoff: time.Second,
		StartAttempts: 1, SerialStart: true, AllRequired: true, Restart: OnCallAfterBackoff, HideAfterError: true,
		Legacy: "2024-11-05", FirstPageOnly: true, IgnoresListChanged: true, SilentTimeout: true,
		Model: neocodeModel,
	},
	{
		Name: "claude", Checked: "2.1.358",
		StartTimeout: 30 * time.Second, CallTimeout: 100_000 * time.Second, IdleTimeout: 30 * time.Minute,
		StartAttempts: 1, Restart: OnCall, RenewsSession: true, ReadsMalformed: true,
		Model: claudeModel,
	},
	{
		Name: "codex", Checked: "0.177.4",
		StartTimeout: 30 * time.Second, CallTimeout: 300 * time.Second,
		StartAttempts: 2, Restart: Never, RenewsSession: true, RejectsEndlessList: true, IgnoresListChanged: true,
		Inherits: append([]string{"NODE_EXTRA_CA_CERTS"}, basicEnv...),
		Model:    codexModel,
	},
	unmeasured("docker", "2bd20fe", basicEnv, dockerModel),
	unmeasured("vscode", "documentation of 2026-05", nil, Model{}),
	unmeasured("cursor", "documentation", nil, Model{}),
	unmeasured("claude-desktop", "documentation", basicEnv, Model{}),
}

// unmeasured is a host whose limits are not published, and so gets ours.
func unmeasured(name, checked string, inherits []string, model Model) *Host {
	h := *Builtin
	h.Name, h.Checked, h.Restart, h.Inherits, h.Model = name, checked, OnCall, inherits, model
	return &h
}

// Named returns the host with that name, or nil.
func Named(name string) *Host {
	for _, h := range All {
		if h.Name == name {
			return h
		}
	}
	return nil
}

// Names lists the names of all hosts.
func Names() []string {
	names := make([]string, len(All))
	for i, h := range All {
		names[i] = h.Name
	}
	return names
}
