package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Request is one logical request, which may take several round trips.
type Request struct {
	Method string
	// Params is a JSON object without _meta, or empty.
	Params string
	// Meta is a JSON object of the caller's own _meta members, or empty.
	Meta string
	// Timeout bounds the whole request. IdleTimeout, if set, bounds the time
	// without progress.
	Timeout, IdleTimeout time.Duration
	// Progress, if set, gets each progress notification. It must not wait.
	Progress func(wire.Message)
	// Answer, if set, answers what the server asks meanwhile, such as an
	// elicitation. It returns the result's JSON, or "" if it has no answer.
	Answer func(method, params string) string
	// Asker tells apart those whose requests share a session. None is put a
	// question that may be meant for another.
	Asker any
}

func cancelReason(cause error) string {
	reason, _ := errors.AsType[wire.Cancellation](cause)
	return cmp.Or(string(reason), "the caller cancelled the call")
}

// maxRounds bounds a server that keeps asking for input.
const maxRounds = 10

// Do sends a request and returns how it ended. It never sends a request again
// after a failure. If ctx ends first, the request is cancelled.
func (s *Session) Do(ctx context.Context, req Request) trace.Call {
	start := s.opts.Clock.Now()
	call := s.roundTrip(ctx, &req, req.Params, start+req.Timeout)
	for round := 1; s.needsInput(&call); round++ {
		extra, err := s.inputResponses(&req, gjson.Parse(call.Result))
		if err == nil && round > maxRounds {
			err = fmt.Errorf("the server still asks for input after %d rounds", maxRounds)
		}
		if err != nil {
			call.Outcome, call.Reason = trace.Error, err.Error()
			break
		}
		call = s.roundTrip(ctx, &req, wire.Merge(req.Params, extra), start+req.Timeout)
	}
	call.Start, call.End, call.Params = start, s.opts.Clock.Now(), req.Params
	return call
}

func (s *Session) needsInput(call *trace.Call) bool {
	return s.Modern() && call.Outcome == trace.OK && gjson.Get(call.Result, "resultType").Str == "input_required"
}

// inputResponses returns the params that repeat a request with what was asked for.
func (s *Session) inputResponses(req *Request, result gjson.Result) (params string, err error) {
	var pairs []string
	for key, ask := range result.Get("inputRequests").ForEach {
		method := ask.Get("method").Str
		answer := s.resultFor(req, method, ask.Get("params").Raw)
		if answer == "" {
			return "", fmt.Errorf("the server asks for %s, and nobody can answer", method)
		}
		pairs = append(pairs, key.Str, answer)
	}
	responses := ""
	if pairs != nil {
		responses = wire.Object(pairs...)
	}
	return wire.Object("inputResponses", responses, "requestState", result.Get("requestState").Raw), nil
}

// resultFor returns the answer to what the server asks during req, or "".
func (s *Session) resultFor(req *Request, method, params string) (result string) {
	if method == "ping" {
		return "{}"
	}
	if req.Answer != nil {
		result = req.Answer(method, params)
	}
	if result == "" && s.opts.DefaultAnswer != nil {
		result = s.opts.DefaultAnswer(method, params)
	}
	return result
}
