package view

import (
	"encoding/json"
	"io"
	"iter"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/inspect"
	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// SessionsJSON writes sessions as a JSON array, as they come.
func SessionsJSON(w io.Writer, sessions iter.Seq2[*recorder.Session, error]) error {
	return streamArray(newJSONStream(w), sessions, toSessionJSON, "\n")
}

// CallsJSON writes calls as a JSON array, as they come.
func CallsJSON(w io.Writer, calls iter.Seq2[*recorder.Call, error]) error {
	return streamArray(newJSONStream(w), calls, toCallJSON, "\n")
}

// CallJSON writes one call with what surrounds it.
func CallJSON(w io.Writer, in *inspect.Details) error {
	out := struct {
		callJSON
		Params     any             `json:"params,omitempty"`
		Connection *connectionJSON `json:"connection"`
		Stderr     string          `json:"stderr"`
		Findings   []findingJSON   `json:"findings"`
	}{toCallJSON(in.Call), rawJSON(in.Params), nil, in.Stderr, mapSlice(in.Findings, toFindingJSON)}
	if in.Connection != nil {
		out.Connection = new(toConnectionJSON(in.Connection))
	}
	s := newJSONStream(w)
	s.write(s.encode(out), "\n")
	return s.flush()
}

type sessionJSON struct {
	ID           string        `json:"id"`
	Origin       trace.Origin  `json:"origin"`
	Name         string        `json:"name"`
	Started      time.Time     `json:"started"`
	Duration     result.Millis `json:"duration_ms"`
	Status       string        `json:"status"`
	Incomplete   string        `json:"incomplete,omitempty"`
	Simulated    bool          `json:"simulated"`
	Redacted     bool          `json:"redacted"`
	Summary      bool          `json:"summary"`
	Events       int           `json:"events"`
	Calls        int           `json:"calls"`
	Failed       int           `json:"failed"`
	Bytes        int64         `json:"bytes"`
	Conversation string        `json:"conversation"`
}

func toSessionJSON(s *recorder.Session) sessionJSON {
	out := sessionJSON{
		ID: words.SessionID(s.ID), Conversation: words.ConversationID(s.Conversation),
		Origin: s.Origin, Name: s.Name, Started: s.Started, Duration: result.ToMillis(s.Duration),
		Status: sessionStatus(s).Text, Simulated: s.Simulated, Redacted: s.Redacted, Summary: s.Summary,
		Events: s.Events, Calls: s.Calls, Failed: s.Failed, Bytes: s.Bytes,
	}
	if !s.Live {
		out.Incomplete = s.Incomplete
	}
	return out
}

type callJSON struct {
	ID            string          `json:"id"`
	Session       string          `json:"session"`
	Time          time.Time       `json:"time"`
	Tool          string          `json:"tool"`
	Outcome       trace.Outcome   `json:"outcome"`
	Latency       result.Millis   `json:"latency_ms"`
	Reason        string          `json:"reason,omitempty"`
	Expected      bool            `json:"expected,omitempty"`
	Server        string          `json:"server"`
	ServerVersion string          `json:"server_version"`
	Method        string          `json:"method"`
	RequestID     any             `json:"request_id,omitempty"`
	ResultBytes   int             `json:"result_bytes"`
	Conversation  string          `json:"conversation"`
	Decision      *trace.Decision `json:"decision,omitempty"`
	Fault         string          `json:"fault,omitempty"`
	Oddities      []trace.Oddity  `json:"oddities,omitempty"`
	Arguments     any             `json:"arguments,omitempty"`
	Result        any             `json:"result,omitempty"`
	Error         any             `json:"error,omitempty"`
}

func toCallJSON(c *recorder.Call) callJSON {
	return callJSON{
		ID: words.CallID(c.ID), Session: words.SessionID(c.Session), Conversation: words.ConversationID(c.Conversation),
		Time: c.Time, Tool: c.Name(), Outcome: c.Outcome, Expected: c.Expected,
		Latency: result.ToMillis(c.Latency()), Reason: c.Reason, Server: c.Server, ServerVersion: c.ServerVersion,
		Method: c.Method, RequestID: rawJSON(c.RequestID), ResultBytes: c.ResultSize, Decision: c.Decision, Fault: c.Fault,
		Oddities: c.Oddities, Arguments: rawJSON(argumentsOf(c)), Result: rawJSON(c.Result), Error: rawJSON(c.Error),
	}
}

// argumentsOf returns a call's arguments or, where they were not captured, their digest.
func argumentsOf(c *recorder.Call) string {
	if c.Summary {
		return gjson.Get(c.Params, "{sha256,bytes}").Raw
	}
	return c.Arguments()
}

type connectionJSON struct {
	Number  int    `json:"conn"`
	Server  string `json:"server"`
	Version string `json:"server_version"`
	trace.Conn
	Exit *wire.Exit `json:"exit"`
}

func toConnectionJSON(c *recorder.Connection) connectionJSON {
	return connectionJSON{c.Number, c.Name, c.Version, c.Conn, c.Exit}
}

type findingJSON struct {
	Kind    string        `json:"kind"`
	Side    string        `json:"side"`
	Server  string        `json:"server"`
	Message string        `json:"message"`
	Count   int           `json:"count"`
	At      result.Millis `json:"at_ms"`
	Fault   string        `json:"fault,omitempty"`
}

func toFindingJSON(f *audit.Breach) findingJSON {
	return findingJSON{f.Kind, f.By.String(), f.Server, f.Message, f.Count, result.ToMillis(f.At), f.Fault}
}

// rawJSON embeds text as it is if it is JSON, and as a string if it is not.
func rawJSON(text string) any {
	if text == "" {
		return nil
	}
	if raw := json.RawMessage(text); json.Valid(raw) {
		return raw
	}
	return text
}

func mapSlice[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
