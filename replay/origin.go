package replay

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Scenario is one whose own sessions a fixture may hold.
type Scenario struct {
	// File is its path. A fixture has it relative to its own folder.
	File string
	// Cell is the place in its matrix, if it has one.
	Cell string
}

// In returns the scenario as the fixture at path names it.
func (s Scenario) In(path string) Scenario {
	if s.File != "" {
		s.File = project.Relative(filepath.Dir(path), s.File)
	}
	return s
}

// An origin says for whom a session was recorded, and from what. Any part may be empty.
type origin struct {
	Scenario
	// reach is the digest of how the configured server was reached.
	reach string
	// key is the fingerprint of the key that hid the secrets in its requests.
	key string
}

// A session is one connection of a recording.
type session struct {
	// entry is what the server did unprompted.
	*entry
	origin
	// conn is set only in a fixture that was just made from traces.
	conn trace.Conn
}

// Stamped returns a fixture that was just made from traces, with the digest
// that reach gives for each connection: how its server is configured, or nothing.
func (f *Fixture) Stamped(reach func(trace.Conn) string) *Fixture {
	g := &Fixture{header: f.header, path: f.path, sessions: slices.Clone(f.sessions), entries: f.entries}
	for i, s := range g.sessions {
		g.sessions[i].reach = reach(s.conn)
	}
	return g
}

// Reaches returns the digests with which the sessions were stamped.
func (f *Fixture) Reaches() (digests []string) {
	for _, s := range f.sessions {
		if s.reach != "" {
			digests = append(digests, s.reach)
		}
	}
	return ordered.Distinct(digests)
}

// For returns the sessions that a scenario replays: those of its cell, or else
// of its file, or else those of no scenario. If there are none, it borrows all.
func (f *Fixture) For(s Scenario) (part *Fixture, borrowed bool) {
	if s.File == "" || !slices.ContainsFunc(f.sessions, func(s session) bool { return s.File != "" }) {
		return f, false
	}
	s = s.In(f.path)
	if part := cmp.Or(f.Parts()[s], f.firstPartOf(s.File), f.Parts()[Scenario{}]); part != nil {
		return part, false
	}
	return f, true
}

func (f *Fixture) firstPartOf(file string) *Fixture {
	if i := slices.IndexFunc(f.sessions, func(s session) bool { return s.File == file }); i >= 0 {
		return f.Parts()[f.sessions[i].Scenario]
	}
	return nil
}

// Parts returns the sessions of each scenario, as the fixture names it. Those of
// none are under the zero Scenario. The caller must not change the map.
func (f *Fixture) Parts() map[Scenario]*Fixture {
	f.split.Do(func() {
		f.split.parts = map[Scenario]*Fixture{}
		var part *Fixture
		for i, e := range f.entries {
			if i == 0 || e.session != f.entries[i-1].session {
				s := f.sessions[e.session]
				part = cmp.Or(f.split.parts[s.Scenario], &Fixture{header: f.header, path: f.path})
				if s.File != "" { // only a whole recording is made for a scenario
					part.header.Incomplete = ""
				}
				f.split.parts[s.Scenario], part.sessions = part, append(part.sessions, s)
			}
			part.add(new(*e))
		}
	})
	return f.split.parts
}

// A split is a fixture's parts, which are worked out once.
type split struct {
	sync.Once
	parts map[Scenario]*Fixture
}

// Join is the reverse of Parts. The order in which the parts were recorded leaves no mark.
func Join(server string, parts map[Scenario]*Fixture) *Fixture {
	f := &Fixture{header: header{Format: formatName, Server: server}}
	var scenarios []Scenario
	for s := range parts {
		scenarios = append(scenarios, s)
	}
	slices.SortFunc(scenarios, func(a, b Scenario) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Cell, b.Cell)) })
	for _, scenario := range scenarios {
		part := parts[scenario]
		f.Redacted, f.header.Incomplete = f.Redacted || part.Redacted, cmp.Or(f.Incomplete(), part.Incomplete())
		for i, e := range part.entries {
			if i == 0 || e.session != part.entries[i-1].session {
				s := part.sessions[e.session]
				s.Scenario = scenario
				f.sessions = append(f.sessions, s)
			}
			f.add(new(*e))
		}
	}
	return f
}

// version returns the oldest version of the format that can hold the fixture.
func (f *Fixture) version() int {
	if slices.ContainsFunc(f.sessions, func(s session) bool { return s.origin != origin{} }) {
		return originVersion
	}
	return 1
}
