package server

import (
	"strconv"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Question is a request of the server's that a legacy client has yet to answer.
type Question struct {
	// ID is the id that the client is sent.
	ID string

	request  *Request
	pending  *wire.Pending[*Question]
	answered func(*wire.Message)
}

// Ask sends a legacy client the request that build makes from an id. The id is
// the one preferred, unless that is empty or the session has used it. Then
// answered is called once: with the response, or with nil if the question is
// withdrawn, r is cancelled or the client's input ends. It may be called before
// Ask returns.
func (r *Request) Ask(preferred string, build func(id string) []byte, answered func(*wire.Message)) *Question {
	s := r.session
	q := &Question{ID: preferred, request: r, answered: answered}
	s.mu.Lock()
	if s.questionIDs == nil {
		s.questionIDs = map[string]bool{}
	}
	for n := len(s.questionIDs) + 1; q.ID == "" || s.questionIDs[q.ID]; n++ {
		q.ID = strconv.Itoa(n)
	}
	s.questionIDs[q.ID] = true
	q.pending, r.questions = s.questions.Add(0, q.ID, q), append(r.questions, q)
	cancelled, closing := r.cancelled, s.closing
	s.mu.Unlock()
	if !cancelled {
		s.Send(wire.Frame{Data: build(q.ID), Exchange: r.Stream()})
	}
	if cancelled || closing {
		q.finish(nil)
	}
	return q
}

// Withdraw tells the client that its answer is not wanted, unless it has come.
func (q *Question) Withdraw() {
	if !q.take() {
		return
	}
	notice := wire.NewRequest("", "notifications/cancelled", wire.Object("requestId", q.ID))
	q.request.session.Send(wire.Frame{Data: notice, Exchange: q.request.Exchange})
	q.answered(nil)
}

func (q *Question) finish(response *wire.Message) {
	if q.take() {
		q.answered(response)
	}
}

func (q *Question) take() bool {
	s := q.request.session
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.questions.Remove(q.pending)
}

func (s *Session) answered(response *wire.Message) {
	s.mu.Lock()
	p := s.questions.Answered(0, response.ID)
	s.mu.Unlock()
	if p != nil {
		p.Value.finish(response)
	}
}

// InputRequired returns the result that puts one question to a modern client.
// The client then repeats its request, with the state and with its answer under
// the key.
func InputRequired(key, method, params, state string) string {
	return wire.Object(
		"resultType", `"input_required"`,
		"inputRequests", wire.Object(key, wire.Object("method", wire.Quote(method), "params", params)),
		"requestState", wire.Quote(state))
}
