package trace

import (
	"encoding/json"
	"time"
)

// NoteKind says what a note records.
type NoteKind string

// The kinds of note.
const (
	// Starting, then Ready or StartFailed, frame each start of a server.
	Starting    NoteKind = "starting"
	Ready       NoteKind = "ready"
	StartFailed NoteKind = "start_failed"
	// Down is a ready server ending without being asked to.
	Down NoteKind = "down"
	// Aborted is a required server stopping the whole start.
	Aborted NoteKind = "aborted"
	// Opened is the harness taking its first call, now that the servers that
	// it waits for are up.
	Opened NoteKind = "opened"
	// Switched is a change of profile, before the offers that follow from it.
	Switched NoteKind = "switched"
	// Offered carries a server's tools as the model gets them. A later one
	// for the same server replaces it.
	Offered NoteKind = "offered"
	// Asked, then Approved or Declined, are an approval.
	Asked    NoteKind = "asked"
	Approved NoteKind = "approved"
	Declined NoteKind = "declined"
	// Skipped is a scenario's step that was not run.
	Skipped NoteKind = "skipped"
	// Injected is a fault firing.
	Injected NoteKind = "injected"
	// Began is a harness's call that has yet to end: its method is in Text, and its
	// params in Data. The Call with the same Serial follows, unless the process dies.
	Began NoteKind = "began"
	// Probed keeps a session in which the bench tried tools on stand-ins.
	Probed NoteKind = "probed"
	// ModelRequest is a request that a real host sent to the scripted model.
	ModelRequest NoteKind = "model_request"
)

// A Note records a fact that no frame shows.
type Note struct {
	// At is the time of the note's event.
	At     time.Duration `json:"-"`
	Kind   NoteKind      `json:"kind"`
	Server string        `json:"server,omitempty"`
	Tool   string        `json:"tool,omitempty"`
	// Text is a failure's cause, or a fault's name.
	Text string `json:"text,omitempty"`
	// Request is the id of the request that a fault acted on, if it acted on one.
	Request string `json:"request,omitempty"`
	// Step is as in Call.
	Step int `json:"step,omitempty"`
	// Rule numbers, from 1, the fault rule that fired.
	Rule    int      `json:"rule,omitempty"`
	Catalog *Catalog `json:"catalog,omitempty"`
	// Serial and Decision are as in Call.
	Serial   int       `json:"serial,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	// Data is the body of a ModelRequest, or the JSON of another kind that has some.
	Data json.RawMessage `json:"data,omitempty"`
}

// Notes returns the notes of one kind, in order.
func (t *Trace) Notes(kind NoteKind) []*Note {
	var notes []*Note
	for i := range t.Events {
		if e := &t.Events[i]; e.Note != nil && e.Note.Kind == kind {
			n := *e.Note // many may read one trace at once
			n.At = e.At
			notes = append(notes, &n)
		}
	}
	return notes
}
