package config

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/sandbox"
)

// A ServerEntry is a server as a host's files give it. What it leaves unset
// gets the host's default.
type ServerEntry struct {
	Name  string
	Pos   diag.Pos
	Scope Scope
	// Discovered marks an entry that must be pinned before it starts.
	Discovered bool

	Reach
	// Transport starts out as Stdio.
	Transport string
	Container *sandbox.Container

	// Version is a label, which check shows.
	Version                                   Text
	Required                                  doc.At[bool]
	StartTimeout, CallTimeout, RestartBackoff doc.At[time.Duration]
	// DefaultCallTimeout is one that the user has set for all servers. An
	// IdleTimeout that is Set takes the place of the host's, and zero is no limit.
	DefaultCallTimeout, IdleTimeout doc.At[time.Duration]
	// AlwaysLoad and Skipped are the Server's.
	AlwaysLoad, Skipped bool

	off       Text
	forbidden bool
	// replaced is the entry of the same name that this one took the place of.
	replaced *ServerEntry
}

// Enabled reports whether the entry is neither disabled nor forbidden.
func (e *ServerEntry) Enabled() bool { return e.off.V == "" }

// OffAt returns where the server is turned off.
func (e *ServerEntry) OffAt() diag.Pos { return e.off.Pos }

// Disable turns the server off, for a reason that stands at pos. A run may enable it.
func (e *ServerEntry) Disable(pos diag.Pos, reason string) {
	if !e.forbidden {
		e.off = Text{V: reason, Pos: pos}
	}
}

// Forbid is Disable for a server that nothing may enable.
func (e *ServerEntry) Forbid(pos diag.Pos, reason string) {
	e.Disable(pos, reason)
	e.forbidden = true
}

// Duration turns a host's count of units into a time, which is not Set unless it is above zero.
func Duration[T int | float64](count doc.At[T], unit time.Duration) doc.At[time.Duration] {
	const longest = float64(10_000 * time.Hour)
	if d := time.Duration(min(max(float64(count.V), 0)*float64(unit), longest)); d > 0 {
		return doc.At[time.Duration]{V: d, Pos: count.Pos}
	}
	return doc.At[time.Duration]{}
}

func (e *ServerEntry) server() *Server {
	s := &Server{
		Name: e.Name, Pos: e.Pos, Scope: e.Scope, Enabled: e.Enabled(), Skipped: e.Skipped, AlwaysLoad: e.AlwaysLoad,
		Reach: e.Reach, Transport: e.Transport, Container: e.Container,
		off: e.off, forbidden: e.forbidden, discovered: e.Discovered,
	}
	s.recordSetting("version", e.Version.V, e.Version.Pos)
	s.setRequired(e.Required)
	s.setTimes(e.StartTimeout, cmp.Or(e.CallTimeout, e.DefaultCallTimeout), e.RestartBackoff)
	s.idleTimeout, s.ownCallTimeout = e.IdleTimeout, e.CallTimeout.V > 0
	if e.replaced != nil {
		s.shadow(e.replaced.server())
	}
	return s
}

// NewEntry returns an entry for a program that starts in the reader's Dir. It
// counts only once it is added.
func (r *Reader) NewEntry(name string, pos diag.Pos, scope Scope) *ServerEntry {
	return &ServerEntry{
		Name: name, Pos: pos, Scope: scope, Discovered: r.Discovered && scope == Project,
		Reach: Reach{BaseDir: r.Dir}, Transport: Stdio,
	}
}

// Add puts an entry in place of any other of its name. It can still be changed.
func (r *Reader) Add(e *ServerEntry) {
	if i := r.index(e.Name); i >= 0 {
		e.replaced, r.Entries[i] = r.Entries[i], e
	} else {
		r.Entries = append(r.Entries, e)
	}
}

// Entry returns the entry that was added with that name, or nil.
func (r *Reader) Entry(name string) *ServerEntry {
	if i := r.index(name); i >= 0 {
		return r.Entries[i]
	}
	return nil
}

func (r *Reader) index(name string) int {
	return slices.IndexFunc(r.Entries, func(e *ServerEntry) bool { return e.Name == name })
}

// Names lists the names of the entries.
func (r *Reader) Names() []string {
	names := make([]string, len(r.Entries))
	for i, e := range r.Entries {
		names[i] = e.Name
	}
	return names
}

// Skip marks an entry as one that the host would not load, and reports why.
func (r *Reader) Skip(e *ServerEntry, why *diag.Diagnostic) {
	e.Skipped = true
	e.Forbid(why.Pos, r.Format.Title+" skips it: "+why.Message)
	why.Message = fmt.Sprintf("%s skips the server %q: %s", r.Format.Title, e.Name, why.Message)
	r.Alert(diag.Error, why)
}

// IgnoreHeadersCommand reports, unless command is nil, that the server goes
// without the headers which the host would get from that command.
func (r *Reader) IgnoreHeadersCommand(e *ServerEntry, command *doc.Node) {
	if command != nil {
		r.Alert(diag.Warning, command.Pos.Errorf("mcpbench does not run the command that makes the headers of %q", e.Name).
			Hintf("supply them under credentials in the user's file"))
	}
}
