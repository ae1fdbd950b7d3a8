package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// A tape is an agent's place in its recorded turns. It gives their replies for
// as long as the model would have seen the same, and then the model is asked, if it may be.
type tape struct {
	recorded *turns.Trial
	// following is cleared for good at the first difference, which departure then describes.
	following bool
	departure *result.Check
	mayAsk    bool
	// replied counts the replies in the history that came from the model, and not from the tape.
	replied int
	// aliases turn the digits of a recorded placeholder into those under this user's key.
	aliases map[string]string
	// fitted is the last pair of offers, recorded and present, that was found alike.
	fitted [2]*llm.Offer
}

// unusable says why no reply can be taken from the recorded trial, or is nil.
func (a *agent) unusable() *result.Check {
	switch {
	case a.task.turns == nil:
		return &result.Check{}
	case a.recorded == nil:
		return a.staleCheck(0, joinNonEmpty(" for ", fmt.Sprintf("trial %d of %d has not been recorded", a.key.Number, a.trials), a.key.Cell))
	case a.recorded.Edited:
		return a.staleCheck(a.recorded.Line, fmt.Sprintf("trial %d was changed after it was recorded", a.key.Number))
	}
	return nil
}

// due returns the recorded turn at the agent's place, if the tape is followed and has one of that role.
func (a *agent) due(role llm.Role) *turns.Turn {
	switch at := len(a.history); {
	case !a.following:
	case at >= len(a.recorded.Turns):
		a.depart(a.recorded.Line, fmt.Sprintf("trial %d goes on past its recording", a.key.Number))
	case a.recorded.Turns[at].Role != role:
		a.depart(a.recorded.Turns[at].Line, fmt.Sprintf("trial %d takes another course than its recording", a.key.Number))
	default:
		return &a.recorded.Turns[at]
	}
	return nil
}

func (a *agent) depart(line int, what string) {
	a.following, a.departure = false, a.staleCheck(line, what)
}

// show adds to the conversation what the person or a tool says. Raw is its text before redaction.
func (a *agent) show(m llm.Message, raw string) {
	was := a.due(m.Role)
	if was != nil && (was.Failed != m.Failed || was.Text != raw && !turns.Fits(was.Text, m.Text, a.alias)) {
		what := "the task"
		if m.Role == llm.Result {
			what = "the result of " + a.answeredCall().Tool
		}
		a.depart(was.Line, what+" has changed"+difference(a.redactor.Text(was.Text), m.Text))
	}
	if a.following && !llm.SameImages(was.Message, m) {
		a.depart(was.Line, "an image in the result of "+a.answeredCall().Tool+" has changed")
	}
	a.history = append(a.history, turns.Turn{Message: m})
}

// answeredCall returns the call whose result comes next.
func (a *agent) answeredCall() llm.Call {
	reply := len(a.history) - 1
	for a.history[reply].Role != llm.Assistant {
		reply--
	}
	return a.history[reply].Calls[len(a.history)-1-reply]
}

// difference quotes two texts from near where they part.
func difference(before, after string) string {
	const context, longest = 20, 80
	at := 0
	for at < min(len(before), len(after)) && before[at] == after[at] {
		at++
	}
	from := max(at-context, 0)
	quote := func(text string) string {
		return fmt.Sprintf("%q", strings.Repeat("…", min(from, 1))+words.Shorten(strings.ToValidUTF8(text[from:], ""), longest))
	}
	return " from " + quote(before) + " to " + quote(after)
}

func (a *agent) alias(recorded, value string) {
	digest := redact.DigestOf(value)
	if digest == "" {
		digest = a.redactor.Digest(value)
		a.hidden[digest] = value
	}
	a.aliases[recorded] = digest
}

// nextReply returns the model's reply, from the tape or else from the model. It reports false if the trial has ended instead.
func (a *agent) nextReply(ctx context.Context) (llm.Message, bool) {
	was := a.due(llm.Assistant)
	if was != nil && a.fitted != [2]*llm.Offer{was.Offer, a.offer.Offer} {
		a.fitted = [2]*llm.Offer{was.Offer, a.offer.Offer}
		if changes := turns.Changes(was.Offer, a.offer.Offer); changes != nil {
			a.depart(was.Line, strings.Join(atMostFew(changes), "; "))
		}
		turns.Fits(was.Offer.System, a.offer.System, a.alias)
	}
	turn := turns.Turn{Offer: a.offer.Offer}
	switch {
	case a.following:
		turn.Message, turn.Took = a.underOwnKey(was.Message), was.Took
		if was.Took > 0 {
			a.conv.wait(ctx, was.Took)
		}
	case !a.mayAsk:
		a.stale = a.departure
		return llm.Message{}, a.end(score.TrialUndecided, "the turns are stale", "")
	default:
		turn.Message, turn.Took, a.err = a.ask(ctx)
	}
	if a.err == nil {
		a.history = append(a.history, turn)
		a.err = a.keep(nil)
	}
	if a.err != nil {
		return llm.Message{}, a.end(score.TrialUndecided, a.err.Error(), "")
	}
	return turn.Message, true
}

func (a *agent) underOwnKey(m llm.Message) llm.Message {
	m.Calls = slices.Clone(m.Calls)
	for recorded, own := range a.aliases {
		m.Text = strings.ReplaceAll(m.Text, recorded, own)
		for i := range m.Calls {
			m.Calls[i].Arguments = strings.ReplaceAll(m.Calls[i].Arguments, recorded, own)
		}
	}
	return m
}

// errCannotResume says that a trial must start afresh, as recorded replies lack the model's hidden reasoning, or a secret that it made up.
var errCannotResume = errors.New("the model cannot go on from recorded turns")

// ask blocks, so on the simulated clock a model takes no time.
func (a *agent) ask(ctx context.Context) (reply llm.Message, took time.Duration, err error) {
	if a.task.unreachable != nil {
		return reply, 0, a.task.unreachable
	}
	if a.task.turns != nil && a.replied == 0 {
		if err := a.task.turns.CheckWritable(); err != nil {
			return reply, 0, err
		}
	}
	if tell := a.suite.opts.Asking; tell != nil {
		tell(fmt.Sprintf("%s: trial %d of %d, turn %d", a.secrets.Text(a.name), a.key.Number, a.trials, a.replies+1))
	}
	conversation := make([]llm.Message, len(a.history))
	for i, turn := range a.history {
		conversation[i] = turn.Message
	}
	began := a.conv.clock.Now()
	reply, err = a.task.client.Ask(ctx, a.offer.Offer, conversation)
	if llm.WantsReasoning(err) && a.replies > a.replied {
		return reply, 0, errCannotResume
	}
	if err != nil {
		return reply, 0, fmt.Errorf("trial %d: %w", a.key.Number, err)
	}
	a.replied++
	a.task.asked.Add(1)
	if len(a.Faults)+len(a.conv.policy.Limits.Rates) > 0 { // a restart or a rate then turns on the time
		took = (a.conv.clock.Now() - began).Round(time.Millisecond)
	}
	return a.hideIn(reply), took, nil
}

// keep puts the history in the file, if it has a reply that was paid for. It is
// redacted again, as a later text, or the session t, may give an earlier secret away.
func (a *agent) keep(t *trace.Trace) error {
	if a.task.turns == nil || a.replied == 0 {
		return nil
	}
	if t != nil {
		a.redactor.Trace(t)
	}
	return a.task.turns.Put(turns.Redacted(a.key, a.history, a.redactor))
}
