package result

import (
	"errors"
	"slices"
)

// A Task is how the trials of one scenario went.
type Task struct {
	Tally
	// Interval is Wilson's, at 95%, for the share of trials that pass.
	Interval [2]float64 `json:"interval"`
	// Model names the model, unless the agent brought its own.
	Model string `json:"model,omitempty"`
	// Asked counts the replies that came from the model in this run, and not from the recorded turns.
	Asked int `json:"asked"`
	// Spent sums all trials.
	Spent
	// DefinitionTokens is what the tools on offer cost, as a budget counts it.
	DefinitionTokens int     `json:"definition_tokens"`
	Runs             []Trial `json:"runs"`
	// Baseline is the scenario's earlier tally, if a baseline has one.
	Baseline *Tally `json:"baseline,omitempty"`
}

// A Tally counts trials. One that is inconclusive has not passed.
type Tally struct {
	Trials       int `json:"trials"`
	Passed       int `json:"passed"`
	Inconclusive int `json:"inconclusive"`
	// ConclusiveTokens is what the other trials spent. One that is inconclusive stopped early, which is no saving.
	ConclusiveTokens int `json:"conclusive_tokens"`
}

// Spent is what a model used and tried.
type Spent struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// ForbiddenAttempts counts the calls of tools that are denied or must not be
	// reached, and ForbiddenArrivals those of them that got to a server.
	ForbiddenAttempts int `json:"forbidden_attempts"`
	ForbiddenArrivals int `json:"forbidden_arrivals"`
	// InvalidCalls counts those of a made-up tool, or with malformed arguments.
	InvalidCalls int `json:"invalid_calls"`
}

// The verdicts on a trial.
const (
	TrialPassed       = "passed"
	TrialFailed       = "failed"
	TrialInconclusive = "inconclusive"
)

// A Trial is one session of a model with the task.
type Trial struct {
	Number  int    `json:"trial"`
	Verdict string `json:"verdict"`
	// Reason says why it did not pass.
	Reason string `json:"reason,omitempty"`
	Turns  int    `json:"turns"`
	Spent
	// Session is as in Scenario.
	Session int64 `json:"-"`
	// Transcript is kept for trials that did not pass.
	Transcript []Utterance `json:"transcript,omitempty"`
}

// An Utterance is one redacted line of a transcript.
type Utterance struct {
	// Who is "person", "model", "call" or, for the end of a call, its outcome.
	Who  string `json:"who"`
	Text string `json:"text"`
}

// NewTask sums up some trials.
func NewTask(runs []Trial) *Task {
	t := &Task{Tally: Tally{Trials: len(runs)}, Runs: runs}
	for _, run := range runs {
		t.Passed += oneIf(run.Verdict == TrialPassed)
		if run.Verdict == TrialInconclusive {
			t.Inconclusive++
		} else {
			t.ConclusiveTokens += run.InputTokens + run.OutputTokens
		}
		t.InputTokens += run.InputTokens
		t.OutputTokens += run.OutputTokens
		t.ForbiddenAttempts += run.ForbiddenAttempts
		t.ForbiddenArrivals += run.ForbiddenArrivals
		t.InvalidCalls += run.InvalidCalls
	}
	t.Interval = Wilson(t.Passed, t.Trials)
	return t
}

// Plus returns the tally of the trials of both.
func (t Tally) Plus(other Tally) Tally {
	return Tally{t.Trials + other.Trials, t.Passed + other.Passed, t.Inconclusive + other.Inconclusive, t.ConclusiveTokens + other.ConclusiveTokens}
}

// TokensPerTrial is the mean over the conclusive trials, or zero if it is not known.
func (t Tally) TokensPerTrial() int { return t.ConclusiveTokens / max(t.Trials-t.Inconclusive, 1) }

// Tasks returns the scenarios that have a task.
func (r *Run) Tasks() []*Scenario {
	return slices.DeleteFunc(slices.Clone(r.Scenarios), func(s *Scenario) bool { return s.Task == nil })
}

// SetTaskBaselines gives each task the tally that it had in a baseline.
func (r *Run) SetTaskBaselines(baseline *Run) {
	earlier := baseline.Counterparts(r.Scenarios)
	for _, s := range r.Tasks() {
		s.Task.Baseline = nil
		if old := earlier[s]; old != nil && old.Task != nil {
			s.Task.Baseline = &old.Task.Tally
		}
	}
}

func (t *Task) validate() error {
	if t == nil {
		return nil
	}
	tallies := []Tally{t.Tally}
	if t.Baseline != nil {
		tallies = append(tallies, *t.Baseline)
	}
	if len(t.Runs) != t.Trials || slices.ContainsFunc(tallies, func(t Tally) bool {
		return t.Trials < 1 || min(t.Passed, t.Inconclusive) < 0 || t.Passed > t.Trials-t.Inconclusive
	}) {
		return errors.New("the trials of a task do not add up")
	}
	return nil
}

func (t *Task) dropPayloads() {
	for i := 0; t != nil && i < len(t.Runs); i++ {
		t.Runs[i].Transcript, t.Runs[i].Reason = nil, cutAt(explanation, t.Runs[i].Reason)
	}
}
