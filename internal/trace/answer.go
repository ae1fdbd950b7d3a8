package trace

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An Answer is what a client said to a server's question, in either era.
type Answer struct {
	Conn int
	At   time.Duration
	// Method is the question's, and Result is JSON.
	Method, Result string
}

// Answers returns the client's answers, in order.
func (t *Trace) Answers() (answers []Answer) {
	type question struct {
		conn int
		key  string
	}
	asked := map[question]string{}
	for i := range t.Events {
		e := &t.Events[i]
		if !e.IsFrame() || e.Frame.Kind != wire.Data || e.Side&ClientSide == 0 {
			continue
		}
		answer := func(key, result gjson.Result) bool {
			answers = append(answers, Answer{e.Conn, e.At, asked[question{e.Conn, key.Str}], result.Raw})
			return true
		}
		msgs, _ := wire.Parse(e.Frame.Data)
		for _, m := range msgs {
			switch {
			case e.From == Server && m.Type == wire.Request:
				asked[question{e.Conn, m.ID}] = m.Method
			case e.From == Server:
				for key, q := range m.Result.Get("inputRequests").Map() {
					asked[question{e.Conn, key}] = q.Get("method").Str
				}
			case m.Result.Exists():
				answer(gjson.Result{Str: m.ID}, m.Result)
			default:
				m.Params.Get("inputResponses").ForEach(answer)
			}
		}
	}
	return answers
}
