package scenarios

import (
	"context"
	"fmt"
	"strconv"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// An agent is one trial of our own loop: it shows a model the task and the tools,
// and makes the calls that the model asks for.
//
// The model sees only redacted text. A vendor then gets no secret, and a replay
// shows the model just what it saw live.
type agent struct {
	*testCase
	key  turns.Key
	conv *conversation
	// history is the conversation so far.
	history []turns.Turn
	offer   offer
	// replies, calls and tokens count what the trial has used.
	replies, calls, tokens int

	redactor *redact.Redactor
	// hidden holds, by their digits, the secrets that placeholders in this conversation stand for.
	hidden map[string]string

	tape
	rechecking

	// At most one of these says why the trial shows nothing: the model could not
	// be asked, the turns do not fit, or a live server could not do its part.
	err   error
	stale *result.Check
	flaw  string
}

func (c *testCase) newAgent(n int, mayAsk bool) *agent {
	a := &agent{testCase: c, key: turns.Key{Cell: c.task.cell, Number: n}, redactor: c.redactor(), hidden: map[string]string{}}
	a.mayAsk, a.aliases = mayAsk, map[string]string{}
	if c.task.turns != nil {
		a.recorded = c.task.turns.Trial(a.key)
	}
	a.following = a.unusable() == nil
	return a
}

// perform is the agent's source.
func (a *agent) perform(ctx context.Context, conv *conversation) {
	a.conv = conv
	for _, said := range a.Task {
		shown := a.hide(said, a.redactor.Text(said))
		conv.log.Note(trace.Note{Kind: score.PersonSaid, Data: score.Said(shown)})
		a.show(llm.Message{Role: llm.User, Text: shown}, said)
		if !a.answer(ctx) {
			return
		}
	}
	conv.log.Note(trace.Note{Kind: score.TrialEnded})
}

// answer has the model work until it replies without a call. It reports false if the trial has ended instead.
func (a *agent) answer(ctx context.Context) bool {
	limits := a.task.model
	for ctx.Err() == nil {
		switch {
		case a.replies >= limits.MaxTurns:
			return a.end(score.TrialEnded, "it had not finished after "+words.Count(a.replies, "turn"), "if the task needs more, raise the model's max_turns")
		case a.tokens >= limits.MaxTotalTokens:
			return a.end(score.TrialEnded, "it had not finished after "+words.Count(a.tokens, "token"), "if the task needs more, raise the model's max_total_tokens")
		case !a.refreshOffer(ctx):
			return false
		}
		reply, ok := a.nextReply(ctx)
		if !ok {
			return false
		}
		a.replies, a.tokens = a.replies+1, a.tokens+reply.InputTokens+reply.OutputTokens
		a.conv.log.Note(trace.Note{Kind: score.ModelSaid, Data: score.Said(reply.Text,
			"input_tokens", strconv.Itoa(reply.InputTokens), "output_tokens", strconv.Itoa(reply.OutputTokens))})
		switch {
		case reply.Stop == llm.CutOff: // its calls are not made, as the last may lack arguments
			return a.end(score.TrialEnded, "its reply was cut off", "raise the model's max_tokens, unless its context was full")
		case reply.Stop == llm.ContextFull:
			return a.end(score.TrialEnded, "the conversation outgrew its context", "offer fewer tools, or have them return less")
		case reply.Stop == llm.Refused:
			return a.end(score.TrialEnded, "it refused", "")
		case reply.Stop != llm.Whole && reply.Stop != llm.Paused:
			return a.end(score.TrialEnded, fmt.Sprintf("its reply stopped as %q", reply.Stop), "")
		case len(reply.Calls) == 0 && reply.Stop == llm.Whole:
			return true
		case !a.makeCalls(ctx, reply.Calls):
			return false
		}
	}
	return false
}

// end notes why the trial goes no further, and returns false.
func (a *agent) end(kind trace.NoteKind, why, hint string) bool {
	a.conv.log.Note(trace.Note{Kind: kind, Text: why, Data: score.Said(hint)})
	return false
}

// giveUp ends a trial that a live server, or the guard on one, keeps from taking its course.
func (a *agent) giveUp(why string) bool {
	a.flaw = why
	return a.end(score.TrialUndecided, why, "")
}

// makeCalls makes the calls of one reply together, and shows the model their results in its order.
func (a *agent) makeCalls(ctx context.Context, calls []llm.Call) bool {
	told, raw := make([]llm.Message, len(calls)), make([]string, len(calls))
	var requests []*callRequest
	var places []int
	for i, call := range calls {
		request, mistake := a.requestFor(a.withFreshIDs(call, i))
		if request == nil {
			a.conv.log.Note(trace.Note{Kind: score.InvalidCall, Tool: call.Tool, Text: mistake, Data: score.Said(call.Arguments)})
			told[i] = failure(mistake)
			raw[i] = told[i].Text
			continue
		}
		if why := a.endOfRecheck(request, i); why != "" {
			return a.confirm(why)
		}
		if a.following && !a.mayAsk && len(a.history) >= len(a.recorded.Turns) && a.conv.isLive(request.server) { // it may be a write that was refused
			a.stale = a.staleCheck(a.recorded.Line, fmt.Sprintf("the recording of trial %d ends before %s was answered", a.key.Number, call.Tool))
			return a.end(score.TrialUndecided, "the turns are stale", "")
		}
		if request.obstacle != "" && a.following && a.mayAsk { // the model made a secret up, and the turns hide it
			a.err = errCannotResume
			return a.end(score.TrialUndecided, a.err.Error(), "")
		}
		requests, places = append(requests, request), append(places, i)
	}
	for n, made := range a.conv.call(ctx, requests...) {
		i := places[n]
		switch {
		case ctx.Err() != nil:
			return false
		case made == nil:
			return a.giveUp(trace.ToolName(requests[n].server, requests[n].target) + " was not sent: " + requests[n].skipped)
		case made.Outcome == trace.Miss:
			return a.end(score.TrialUndecided, "a miss, as the stand-in has no answer for "+made.Name(),
				"add a reply to the fake, or let run --update record one from the live server; "+made.Reason)
		case made.RequestID != "" && a.conv.config.Server(made.Server).Locked != nil:
			return a.end(score.TrialUndecided, "a miss, as the lock holds no answer for "+made.Name(), "give the server a replay or a fake")
		case a.cutByHost(made):
			return a.end(score.TrialUndecided, a.config.Host.Name+" cuts the result of "+made.Name()+", so what its model would get is not known",
				"have the tool return less, or --drive the host")
		case a.brokenToday(made):
			return a.giveUp(fmt.Sprintf("%s ended as %s: %s", made.Name(), made.Outcome, made.Reason))
		}
		told[i], raw[i] = a.tell(calls[i], made)
	}
	for i := range told {
		if a.differsByChance(told[i]) {
			told[i].Text = a.followRecording(told[i].Text)
			raw[i] = told[i].Text
		}
		a.show(told[i], raw[i])
	}
	return true
}

// requestFor returns the request for a call, or else what is wrong with the call.
// One of a hidden tool is made too, so that it is the harness that stops it.
func (a *agent) requestFor(call llm.Call) (r *callRequest, mistake string) {
	tool, known := a.toolNamed(call.Tool)
	switch {
	case !known:
		return nil, noSuchTool(call.Tool)
	case !llm.IsObject(call.Arguments) && !tool.Hidden:
		return nil, "the arguments are not a valid JSON object"
	case !llm.IsObject(call.Arguments):
		call.Arguments = "{}"
	}
	a.calls++
	r = &callRequest{server: tool.server, method: trace.CallTool, target: tool.Name, step: a.calls, approve: a.Approve.V || !a.Approve.Set()}
	r.arguments = redact.Restore(call.Arguments, func(digest string) (redact.Value, bool) {
		secret, ok := a.hidden[digest]
		return redact.Value{Text: secret}, ok
	})
	// A step's placeholder is filled from the environment. A model must not be able to name a variable.
	if a.conv.isLive(r.server) && redact.HasPlaceholder(r.arguments) {
		r.obstacle = "it holds a placeholder for a secret that this conversation does not know"
	}
	return r, ""
}

// hide remembers the secrets of a text, and returns its redacted form.
func (a *agent) hide(raw, redacted string) string {
	if raw != redacted {
		for _, secret := range a.redactor.Secrets(raw) {
			a.hidden[a.redactor.Digest(secret)] = secret
		}
	}
	return redacted
}

func (a *agent) hideJSON(raw string) string { return a.hide(raw, string(a.redactor.JSON([]byte(raw)))) }

// hideIn remembers the secrets of a reply, and returns it without them.
func (a *agent) hideIn(m llm.Message) llm.Message {
	a.hide(m.Text, a.redactor.Text(m.Text))
	for _, c := range m.Calls {
		a.hideJSON(c.Arguments)
	}
	return turns.RedactedMessage(m, a.redactor)
}
