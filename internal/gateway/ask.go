package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	elicit = "elicitation/create"
	// inputKey is the name of our one question in a modern result.
	inputKey = "question"
	// answerWait is how long a person has to answer.
	answerWait = 10 * time.Minute
)

// A question waits for a modern client to repeat its call with the answer. In
// either era the client knows a question only by a random ticket, which works
// once, so an answer can be neither forged nor reused.
type question struct {
	call   *call
	answer chan string
}

func (r *request) canAsk() bool { return r.canAnswer(elicit, "") }

// answer has the client answer a server's request.
func (k *call) answer(ctx context.Context, u *upstream, method, params string) string {
	task := u.taskID(gjson.Get(params, relatedTask+".taskId").Str)
	ofAnother := slices.ContainsFunc(k.first.set.conns(), func(c *conn) bool { return c != k.first.c && c.tasks.has(task) })
	if ofAnother || !k.first.canAnswer(method, params) {
		return ""
	}
	return withoutTask(k.ask(ctx, method, k.first.c.tasks.offerRelated(u, cmp.Or(params, "{}"))))
}

// answerBetweenCalls returns what answers a server while no call is in flight.
func (set *serverSet) answerBetweenCalls(server string) func(method, params string) string {
	return func(method, params string) string {
		c := set.soleSession()
		if c == nil {
			return ""
		}
		select {
		case <-c.greeted:
		case <-set.g.life.Done():
		}
		k := &call{first: c.hello.Load(), outlivesRequest: true}
		k.request.Store(k.first)
		return k.answer(set.g.life, set.server(server), method, params)
	}
}

// approve shows the arguments whole and unredacted. They go back to the client
// that sent them, and anything left out could be what does the harm.
func (k *call) approve(ctx context.Context, tool string, d trace.Decision) bool {
	message := fmt.Sprintf("Allow %s to run once?\n\nArguments: %s\n\nAsked because: %s",
		visible(tool), visible(gjson.Get(k.arguments, "@ugly").Raw), visible(d.Rule))
	answer := k.ask(ctx, elicit, wire.Object("message", wire.Quote(message), "requestedSchema", `{"type":"object","properties":{}}`))
	return gjson.Get(answer, "action").Str == "accept" && ctx.Err() == nil
}

// visible spells out the characters that could hide or reorder what a person approves.
func visible(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// ask puts a request to the call's client. It returns the result's JSON,
// or "" if no answer comes.
func (k *call) ask(ctx context.Context, method, params string) string {
	k.turn.Lock()
	defer k.turn.Unlock()
	r := k.request.Load()
	if r == nil || !r.Open() && !k.outlivesRequest {
		return ""
	}
	answer := make(chan string, 1)
	withdraw := k.put(r, method, params, answer)
	expiry := time.NewTimer(answerWait)
	defer expiry.Stop()
	select {
	case result := <-answer:
		return result
	case <-ctx.Done():
	case <-r.c.inputClosed:
	case <-expiry.C:
	}
	withdraw()
	return <-answer // it may have come just now
}

// put sends a question in the form of the request's era. One value goes to
// answer, at the latest when withdraw is called.
func (k *call) put(r *request, method, params string, answer chan string) (withdraw func()) {
	ticket := rand.Text()
	if !r.Stateless {
		build := func(id string) []byte { return wire.NewRequest(id, method, params) }
		return r.Ask(wire.Quote(ticket), build, func(response *wire.Message) {
			if response == nil || response.Ambiguous || response.Error.Exists() {
				answer <- ""
			} else {
				answer <- response.Result.Raw
			}
		}).Withdraw
	}
	r.c.tickets.Store(ticket, &question{k, answer})
	k.request.Store(nil)
	r.Succeed(server.InputRequired(inputKey, method, params, ticket))
	return func() {
		if q := r.c.redeem(ticket); q != nil {
			q.answer <- ""
		}
	}
}

// redeem uses up a ticket. Whoever gets the question must answer it.
func (c *conn) redeem(ticket string) *question {
	found, _ := c.tickets.LoadAndDelete(ticket)
	q, _ := found.(*question)
	return q
}

// resume takes a modern client's repeat of a call, which holds the answer. The
// call that goes on is the one that was asked about, so the repeat must equal it.
func (r *request) resume(ticket, name, arguments string) {
	q := r.c.redeem(ticket)
	if q == nil || q.call.first.Method != r.Method || q.call.name != name || !canon.Equal(q.call.arguments, arguments) {
		if q != nil {
			q.answer <- ""
		}
		r.refuse(mcp.INVALID_PARAMS, name, "the requestState is unknown, used up, expired or for another call; call again without it")
		return
	}
	r.Continue(q.call.first.Request)
	q.call.request.Store(r)
	q.answer <- r.Params.Get("inputResponses." + inputKey).Raw
}
