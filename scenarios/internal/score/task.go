package score

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

const taskKey = "task"

// A Task is what each trial of a task must achieve.
type Task struct {
	Pos           diag.Pos
	Answer        *TextWant    `key:"answer" help:"What the last reply says."`
	Said          *TextWant    `key:"said" help:"What all the replies say, taken together."`
	Calls         []wantedCall `key:"calls" help:"Calls that each end ok, in any order."`
	NoOtherWrites doc.At[bool] `key:"no_other_writes" help:"No write ends ok but those under calls."`
	MaxTurns      doc.At[int]  `key:"max_turns" help:"The most replies that the model may take."`
}

// UnmarshalNode implements doc.Unmarshaler.
func (t *Task) UnmarshalNode(n *doc.Node) error {
	type plain Task
	return decodeChecks(n, taskKey, (*plain)(t))
}

// A TextWant is what a step can expect of a text.
type TextWant struct {
	Pos      diag.Pos
	Contains []doc.At[string] `key:"contains" help:"Text that it holds."`
	Lacks    []doc.At[string] `key:"not_contains" help:"Text that it does not hold."`
	Equals   doc.At[string]   `key:"equals" help:"The whole text."`
	Matches  []Regexp         `key:"matches" help:"A regular expression that it matches."`
}

// UnmarshalNode implements doc.Unmarshaler.
func (w *TextWant) UnmarshalNode(n *doc.Node) error {
	type plain TextWant
	return decodeChecks(n, "it", (*plain)(w))
}

// decodeChecks refuses a mapping of checks that is empty, or has an empty one.
func decodeChecks(n *doc.Node, name string, into any) error {
	problem := refuseEmpty(n.Pos, name, n)
	for _, m := range n.Members {
		problem = cmp.Or(problem, refuseEmpty(m.Pos, m.Key, m.Value))
	}
	if problem != nil {
		return problem
	}
	return doc.Decode(n, into)
}

// JudgesOutcome reports whether a model could fail the task by what it says or does, and not only by its length.
func (t *Task) JudgesOutcome() bool {
	return t != nil && (t.Answer != nil || t.Said != nil || t.Calls != nil || t.NoOtherWrites.V)
}

// The notes of a trial. What was said is under "text" in their Data, so that a summary capture drops it.
const (
	PersonSaid trace.NoteKind = "person_said"
	// ModelSaid also has input_tokens and output_tokens, if they are known.
	ModelSaid trace.NoteKind = "model_said"
	// InvalidCall is one that went to no server: its Tool is made up, or its arguments are malformed.
	InvalidCall trace.NoteKind = "invalid_call"
	// TrialEnded has no Text if the model finished, and otherwise says why it did not.
	TrialEnded trace.NoteKind = "trial_ended"
	// TrialUndecided ends a trial that the bench could not carry on.
	TrialUndecided trace.NoteKind = "trial_undecided"
)

// Said returns the Data of a note of what was said, with more keys and JSON values in turn.
func Said(text string, more ...string) []byte {
	return []byte(wire.Object(append([]string{"text", wire.Quote(text)}, more...)...))
}

func (n note) said() string { return wire.JSON(n.Data).Get("text").Str }

// judgeTask holds every trial to finishing, whatever its scenario expects.
func (j *judge) judgeTask() {
	want, ends := j.plan.Expect.Task, j.notesOf(TrialEnded, TrialUndecided)
	if want == nil && ends == nil {
		return
	}
	j.limit = limit{Check: &Check{Dimension: result.Steps, Key: taskKey}}
	if ends != nil && ends[0].Text != "" {
		v := j.check("", j.plan.Pos, "the model finishes")
		if ends[0].Kind == TrialUndecided {
			v.lacks("%s", ends[0].Text).hint("%s", ends[0].said())
		} else {
			v.fail("%s", ends[0].Text).hint("%s", ends[0].said())
		}
		return
	}
	j.judgeTaskReviews()
	j.judgeTaskExchanges()
	if ends != nil && !want.JudgesOutcome() && len(j.notesOf(trace.Injected)) == 0 &&
		!slices.ContainsFunc(j.calls, func(c *call) bool { return c.Outcome == trace.OK }) {
		j.check("", j.plan.Pos, "the model uses a tool").lacks("no call ended ok").hint("say what the task must achieve, under expect.task")
	}
	if want == nil {
		return
	}
	replies := j.notesOf(ModelSaid)
	j.judgeText("answer", want.Answer, replies[max(len(replies)-1, 0):])
	j.judgeText("said", want.Said, replies)
	j.judgeCalls(want)
	j.judgeTurns(want.MaxTurns, len(replies))
}

func (j *judge) judgeText(name string, w *TextWant, replies []note) {
	if w == nil {
		return
	}
	want := &Want{Contains: w.Contains, Lacks: w.Lacks, Equals: w.Equals, Matches: w.Matches}
	v := j.check(name, w.Pos, strings.TrimPrefix(want.String(), "ok, "))
	var texts []string
	for _, n := range replies {
		if text := strings.TrimSpace(n.said()); text != "" {
			texts = append(texts, text)
		}
	}
	text := strings.Join(texts, "\n")
	switch weakest := want.weakest(&trace.Call{Result: wire.TextResult(text)}, j.excerpt); {
	case len(replies) == 0 || j.Trace.Summary:
		v.lacks("the session does not hold what the model said")
	case text == "":
		v.fail("the model said nothing")
	case weakest.holds == no:
		v.Pos = weakest.pos
		v.fail("%s", weakest.problem())
	case weakest.holds == unknown:
		v.Pos = weakest.pos
		v.hidden("%s", weakest.what)
	default:
		v.pass("as expected")
	}
}

func (j *judge) judgeTurns(most doc.At[int], turns int) {
	if !most.Set() {
		return
	}
	v := j.check("max_turns", most.Pos, "≤ "+words.Count(most.V, "turn"))
	if turns == 0 || j.recorded() {
		v.lacks("the session does not show the model's turns").hint("limit the calls instead, under policy.calls")
		return
	}
	v.decide(turns <= most.V, "%s", words.Count(turns, "turn"))
}

// holdsAtLeast reports whether a value has all that is wanted of it: an object
// may have more members at any depth, and a list has just as many items.
func holdsAtLeast(got, want gjson.Result) truth {
	nested := got.IsObject() && want.IsObject() || got.IsArray() && want.IsArray()
	if !nested {
		return jsonEquals(got, want)
	}
	gots, wants := membersOf(got), membersOf(want)
	all := truthOf(got.IsObject() || len(gots) == len(wants))
	for key, wanted := range wants {
		member, given := gots[key]
		if !given {
			return no
		}
		all = min(all, holdsAtLeast(member, wanted))
	}
	return all
}
