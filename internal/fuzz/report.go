package fuzz

import (
	"encoding/json"
	"regexp"
	"slices"
	"sync"
)

// A Report is what a run found. What it quotes of the server is redacted.
type Report struct {
	Passed bool   `json:"passed"`
	Server string `json:"server"`
	Seed   uint64 `json:"seed"`
	// Incomplete says why the run shows too little to pass, if it does.
	Incomplete string    `json:"incomplete,omitempty"`
	Tools      []*Tally  `json:"tools"`
	Skipped    []Remark  `json:"skipped"`
	Faults     []*Fault  `json:"faults"`
	Warnings   []*Remark `json:"warnings"`
}

// A Tally counts the cases that one tool got.
type Tally struct {
	Tool    string `json:"tool"`
	Valid   int    `json:"valid"`
	Invalid int    `json:"invalid"`
	// OK counts the valid cases that ended ok.
	OK int `json:"ok"`
	// Refusals has one example of each of the first few ways in which valid cases were refused.
	Refusals []string `json:"refusals"`
}

// A Remark is something about a tool that is no fault.
type Remark struct {
	Tool    string `json:"tool"`
	Message string `json:"message"`
	// Arguments are those of the first case, if it is about some, and Count is how many there were.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Count     int             `json:"count,omitempty"`

	topic string
}

// Kind is a kind of fault.
type Kind string

// The kinds of fault.
const (
	Crash         Kind = "crash"
	Hang          Kind = "hang"
	Protocol      Kind = "protocol"
	OutputSchema  Kind = "output_schema"
	InternalError Kind = "internal_error"
)

// A Fault is one thing that is wrong with a tool, and the least that shows it.
type Fault struct {
	// Tool is empty, and there are no steps, for one that the server shows as it starts.
	Tool    string `json:"tool"`
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	// Count is how many cases met it.
	Count int `json:"count"`
	// Steps are the calls that lead to it. The last is the one that fails.
	Steps []Step `json:"steps"`
	// Reproduced says that the steps showed it again, on a new connection.
	Reproduced bool `json:"reproduced"`
	// Stderr is the end of what a server that crashed had logged.
	Stderr string `json:"stderr,omitempty"`
	// Scenario and Command are for the caller to fill in.
	Scenario string `json:"scenario"`
	Command  string `json:"command"`
}

// A Step is a call as a scenario makes it.
type Step struct {
	Tool string `json:"tool"`
	// Arguments have {{name}} where they take a value that an earlier step captures.
	Arguments json.RawMessage `json:"arguments"`
	// Capture holds a JSONPath into the result for each such name.
	Capture map[string]string `json:"capture,omitempty"`
	// Valid says that the arguments fit the tool's schema, and Writes that the tool is not read-only.
	Valid  bool `json:"valid"`
	Writes bool `json:"writes"`
}

// particulars matches what a message quotes of its input: all after a second
// colon, text in quotes, and a word with a digit.
var particulars = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)^([^:]*:[^:]*):.*|['\"`].*['\"`]|\\S*\\d\\S*")
})

// gist returns a message without its particulars. Two with the same gist are taken to have one cause.
func gist(message string) string {
	return particulars().ReplaceAllString(particulars().ReplaceAllString(message, "$1"), "")
}

func (t *Tally) refused(reason string) {
	const mostKept = 5
	if len(t.Refusals) < mostKept && !slices.ContainsFunc(t.Refusals, func(other string) bool { return gist(other) == gist(reason) }) {
		t.Refusals = append(t.Refusals, reason)
	}
}

func (r *Report) warn(tool, topic, message, arguments string) {
	for _, w := range r.Warnings {
		if w.Tool == tool && w.topic == topic {
			w.Count++
			return
		}
	}
	r.Warnings = append(r.Warnings, &Remark{Tool: tool, Message: message, Arguments: json.RawMessage(arguments), Count: 1, topic: topic})
}
