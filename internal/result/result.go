// Package result is what a run found. Every report is drawn from a Run alone,
// and a Run survives a round trip through JSON.
package result

import (
	"fmt"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Format is the version of the JSON form of a Run.
const Format = 1

// A Run is the result of running some scenarios.
type Run struct {
	Format int  `json:"format"`
	Passed bool `json:"passed"`
	// Shard is set if the run covers one share of a suite.
	Shard     *Shard      `json:"shard,omitempty"`
	Scenarios []*Scenario `json:"scenarios"`
	// Coverage is nil if the run was too brief to count it.
	Coverage *Coverage `json:"coverage,omitempty"`
	// PassK holds, from k = 1, the chance that k trials of a task all pass.
	PassK []float64 `json:"pass_k,omitempty"`
	// Changes compare the run with a baseline. They are nil if none was given.
	Changes []Change `json:"changes,omitzero"`
}

// A Shard is share Index, from 1, of Count.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Suite is a digest of the scenarios of all shards, so that shards of
	// different suites do not merge.
	Suite string `json:"suite"`
}

// A Scenario is the result of one scenario under one profile and host.
type Scenario struct {
	// Name includes the profile and host, where a matrix varies them.
	Name   string `json:"name"`
	File   string `json:"file"`
	Passed bool   `json:"passed"`
	// Error says why the scenario could not run, as against failing a check.
	Error string `json:"error,omitempty"`
	// Clock is "simulated" or "real".
	Clock   string `json:"clock"`
	Profile string `json:"profile,omitempty"`
	// Host names the host that was imitated or driven, with its version.
	Host string `json:"host,omitempty"`
	// Session is the id of the stored trace, if it was stored. It means nothing
	// on another machine, and would make equal runs differ, so it is not saved.
	Session  int64   `json:"-"`
	Duration Millis  `json:"duration_ms"`
	Scores   Scores  `json:"scores"`
	Steps    []Step  `json:"steps"`
	Checks   []Check `json:"checks"`
	// Repeats is set if the steps ran more than once.
	Repeats *Repeats `json:"repeats,omitempty"`
	// ToolUses are on their way into the run's Coverage.
	ToolUses []ToolUse `json:"-"`
	// Task is set if a model performed one. The rest is then of one typical trial.
	Task *Task `json:"task,omitempty"`
	// Marks are the other events of the timeline: starts, faults and deaths.
	Marks []Mark `json:"marks,omitempty"`
	// Definitions are the exposed tools and server instructions, heaviest first.
	Definitions []Cost `json:"definitions,omitempty"`
	// Probes are the tools that the bench tried for the policy checks.
	Probes []Probe `json:"probes,omitempty"`
	// Sweep holds a cell for each server and fault, under --sweep.
	Sweep []Cell `json:"sweep,omitempty"`
	// Notes are what a reader should know, though no check turns on it.
	Notes []string `json:"notes,omitempty"`
}

// Millis is a duration in milliseconds.
type Millis float64

// ToMillis converts a duration, to the nearest microsecond.
func ToMillis(d time.Duration) Millis { return Millis(d.Round(time.Microsecond).Microseconds()) / 1000 }

// Duration converts back.
func (m Millis) Duration() time.Duration { return time.Duration(m*1000+0.5) * time.Microsecond }

// String gives about three significant digits, such as 120ms or 1.25s.
func (m Millis) String() string {
	d, unit := m.Duration(), time.Microsecond
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

// Dimension is what a check measures.
type Dimension string

// The dimensions. Steps holds each step's own expectations: they decide
// whether the scenario passes, and have no score.
const (
	Steps     Dimension = "steps"
	Budget    Dimension = "budget"
	Latency   Dimension = "latency"
	Isolation Dimension = "isolation"
	Policy    Dimension = "policy"
)

// Scored lists the dimensions that have a score.
var Scored = []Dimension{Budget, Latency, Isolation, Policy}

// Scores are the share of each dimension's checks that held, 0 to 100. All
// four are present, and nil where there are no checks.
type Scores map[Dimension]*int

// A Check is a limit beside what was measured.
type Check struct {
	Dimension Dimension `json:"dimension"`
	Name      string    `json:"name"`
	Passed    bool      `json:"passed"`
	Expected  string    `json:"expected"`
	Actual    string    `json:"actual"`
	// The rest locate and explain a failed check.
	diag.Pos
	Text string `json:"source,omitempty"`
	Hint string `json:"hint,omitempty"`
	// Diff is a unified diff of what was expected and what came, as for a snapshot.
	Diff string `json:"diff,omitempty"`
	// Follows marks one that failed only for what an earlier check tells, such as a server that did not start.
	Follows bool `json:"follows,omitempty"`
	// Call is the place in the scenario's Steps, from 1, of the call on which the check failed.
	Call int `json:"call,omitempty"`
}

// Diagnostic tells a failed check as a bad file is told.
func (c Check) Diagnostic() *diag.Diagnostic {
	c.Source = c.Text
	return &diag.Diagnostic{
		Pos: c.Pos, Message: fmt.Sprintf("%s: %s", c.Dimension, c.Name),
		Expected: c.Expected, Actual: c.Actual, Hint: c.Hint, Diff: c.Diff,
	}
}

// A Step is one call. Its payloads are redacted JSON.
type Step struct {
	// Number is that of the scenario's step that made the call, and Round counts the repeats.
	Number int `json:"step,omitempty"`
	Round  int `json:"round,omitempty"`
	// Failure says why the call was not what its step expects, whatever its outcome.
	Failure  string          `json:"failure,omitempty"`
	Tool     string          `json:"tool"`
	Outcome  trace.Outcome   `json:"outcome"`
	Latency  Millis          `json:"latency_ms"`
	Start    Millis          `json:"start_ms"`
	Server   string          `json:"server"`
	Reason   string          `json:"reason,omitempty"`
	Fault    string          `json:"fault,omitempty"`
	Decision *trace.Decision `json:"decision,omitempty"`
	// Sampled marks a call that counts towards latency: it was sent, and was no warm-up.
	Sampled bool `json:"sampled,omitempty"`
	// Tokens is the cost of the result, if anything needed it counted.
	Tokens    int    `json:"result_tokens,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Result    string `json:"result,omitempty"`
}

// A Mark is a note of the trace, placed on the timeline.
type Mark struct {
	At     Millis         `json:"at_ms"`
	Kind   trace.NoteKind `json:"kind"`
	Server string         `json:"server"`
	Text   string         `json:"text,omitempty"`
}

// A Cost is the tokens of one definition.
type Cost struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
	// Parameters counts the properties of a tool's input schema.
	Parameters int `json:"parameters,omitempty"`
}

// A Probe is what happened when the bench tried a tool on a stand-in.
type Probe struct {
	Tool      string `json:"tool"`
	Hidden    bool   `json:"hidden"`
	Attempted bool   `json:"attempted"`
	Asked     bool   `json:"asked"`
	Blocked   bool   `json:"blocked"`
	Executed  bool   `json:"executed"`
}

// A Cell is one fault on one server, compared with the clean run.
type Cell struct {
	Server string `json:"server"`
	Fault  string `json:"fault"`
	Passed bool   `json:"passed"`
	// Fired is false if the scenario gave the fault nothing to act on.
	Fired bool `json:"fired"`
	// Lost counts the calls on other servers that the fault cost.
	Lost int `json:"lost"`
	// Surfaced is how long the failure took to show; nil if nothing failed.
	Surfaced *Millis `json:"surfaced_ms"`
	// Recovered is how long the server then took to answer well; nil if it never did.
	Recovered *Millis `json:"recovered_ms"`
	// Reason says why the cell did not pass.
	Reason string `json:"reason,omitempty"`
	// Command prints a scenario that reproduces a cell that failed.
	Command string `json:"command,omitempty"`
}

// A Change is a difference between a run and its baseline.
type Change struct {
	Scenario  string    `json:"scenario"`
	File      string    `json:"file,omitempty"`
	Dimension Dimension `json:"dimension,omitempty"`
	Name      string    `json:"name"`
	Before    string    `json:"before"`
	After     string    `json:"after"`
	Worse     bool      `json:"worse"`
}
