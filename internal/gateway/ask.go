package gateway

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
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

// A question waits for the client's answer. The client knows it only by a
// random ticket, which works once, so an answer can be neither forged nor reused.
type question struct {
	call *call
	// modern marks a question that a repeat of the call answers, and not a response.
	modern bool
	answer chan string
}

// elicits reports whether a client's capabilities include showing a form.
func elicits(capabilities gjson.Result) bool {
	modes := capabilities.Get("elicitation")
	return modes.IsObject() && (modes.Get("form").Exists() || !modes.Get("url").Exists())
}

func (r *request) canAsk() bool {
	if r.modern() {
		return elicits(r.meta.capabilities)
	}
	r.c.mu.Lock()
	defer r.c.mu.Unlock()
	return r.c.elicits && r.batch == nil
}

// approve shows the arguments whole and unredacted. They go back to the client
// that sent them, and anything left out could be what does the harm.
func (k *call) approve(ctx context.Context, tool string, d trace.Decision) bool {
	message := fmt.Sprintf("Allow %s to run once?\n\nArguments: %s\n\nAsked because: %s",
		visible(tool), visible(gjson.Get(k.arguments, "@ugly").Raw), visible(d.Rule))
	answer := k.ask(ctx, `{"message":`+wire.Quote(message)+`,"requestedSchema":{"type":"object","properties":{}}}`)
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

// ask puts an elicitation to the call's client. It returns the result's JSON,
// or "" if no answer comes.
func (k *call) ask(ctx context.Context, params string) string {
	k.turn.Lock()
	defer k.turn.Unlock()
	r := k.request.Load()
	if r == nil || r.answered.Load() || params == "" {
		return ""
	}
	c, ticket := r.c, rand.Text()
	q := &question{call: k, modern: r.modern(), answer: make(chan string, 1)}
	c.mu.Lock()
	c.questions[ticket] = q
	c.mu.Unlock()
	if q.modern {
		k.request.Store(nil)
		r.succeed(fmt.Sprintf(`{"resultType":"input_required","inputRequests":{%q:{"method":%q,"params":%s}},"requestState":%q}`,
			inputKey, elicit, params, ticket))
	} else {
		c.send(wire.NewRequest(wire.Quote(ticket), elicit, params), r.exchange)
	}

	expiry := time.NewTimer(answerWait)
	defer expiry.Stop()
	select {
	case answer := <-q.answer:
		return answer
	case <-ctx.Done():
	case <-c.left:
	case <-expiry.C:
	}
	if c.take(ticket, q.modern) == nil {
		return <-q.answer // it came just now
	}
	if !q.modern {
		c.send(wire.NewRequest("", "notifications/cancelled", `{"requestId":`+wire.Quote(ticket)+"}"), r.exchange)
	}
	return ""
}

// take uses up a ticket. Whoever gets the question must answer it.
func (c *conn) take(ticket string, modern bool) *question {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := c.questions[ticket]
	if q == nil || q.modern != modern {
		return nil
	}
	delete(c.questions, ticket)
	return q
}

// answered takes a legacy client's response.
func (c *conn) answered(m *wire.Message) {
	if q := c.take(gjson.Parse(m.ID).Str, false); q != nil && (m.Ambiguous || m.Error.Exists()) {
		q.answer <- ""
	} else if q != nil {
		q.answer <- m.Result.Raw
	}
}

// resume takes a modern client's repeat of a call, which holds the answer. The
// call that goes on is the one that was asked about, so the repeat must equal it.
func (r *request) resume(ticket, name, arguments string) {
	c := r.c
	q := c.take(ticket, true)
	if q == nil || q.call.name != name || !canon.Equal(q.call.arguments, arguments) {
		if q != nil {
			q.answer <- ""
		}
		r.refuse(mcp.INVALID_PARAMS, name, "the requestState is unknown, used up, expired or for another call; call again without it")
		return
	}
	c.mu.Lock()
	r.cancel, c.open[r.key] = q.call.cancel, r
	c.mu.Unlock()
	q.call.request.Store(r)
	q.answer <- r.Params.Get("inputResponses." + inputKey).Raw
}
