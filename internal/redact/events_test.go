package redact

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func serverFrame(kind wire.Kind, data string) trace.Event {
	return trace.Event{Conn: 1, From: trace.Server, Side: trace.BothSides, Frame: wire.Frame{Kind: kind, Data: []byte(data)}}
}

// throughStderr writes text in pieces of the given size, and returns what is stored.
func throughStderr(r *Redactor, text string, size int) string {
	var stored strings.Builder
	write, flush := r.Events(func(e trace.Event) { stored.Write(e.Frame.Data) })
	for i := 0; i < len(text); i += size {
		write(serverFrame(wire.Stderr, text[i:min(len(text), i+size)]))
	}
	flush()
	return stored.String()
}

func TestStderrIsRedactedHoweverItIsSplit(t *testing.T) {
	in, want := marked("using Authorization: Bearer «CANARY-1»\nkey «" + pemKey + "»\n{\n \"token\": \"«tok-01»\"\n}\n漢 «CANARY-2»")
	for size := 1; size <= len(in); size++ {
		require.Equal(t, want, masked(throughStderr(newRedactor(t, "API_KEY=CANARY-2"), in, size)), "in writes of %d", size)
	}
}

func TestAnEndlessStderrLineIsRedactedInBoundedMemory(t *testing.T) {
	in, want := marked(strings.Repeat("漢 password=«hunter2-x» and «"+githubKey+"» ", 4000))
	for _, size := range []int{997, 4096, 100_003} {
		assert.Equal(t, want, masked(throughStderr(newRedactor(t), in, size)), "in writes of %d", size)
	}
	waiting := 0
	write, _ := newRedactor(t).Events(func(e trace.Event) { waiting -= len(e.Frame.Data) })
	for range 100 {
		waiting += 4096
		write(serverFrame(wire.Stderr, strings.Repeat("x", 4096)))
		require.LessOrEqual(t, waiting, mostHeld)
	}
}

func TestACrashLeavesNoPartOfAKnownSecret(t *testing.T) {
	fragment := serverFrame(wire.Data, `{"id":3,"result":{"text":"it is long-CANARY`)
	fragment.Frame.Partial = true
	out := newRedactor(t, "API_KEY=long-CANARY-1").Trace(&trace.Trace{Events: []trace.Event{
		serverFrame(wire.Stderr, "dying with long-CANA"), fragment, serverFrame(wire.End, ""),
	}})
	require.Len(t, out.Events, 3)
	assert.Regexp(t, `"it is §$`, masked(out.Events[0].Frame.Data))
	assert.Equal(t, "dying with §", masked(out.Events[1].Frame.Data))
	assert.Equal(t, wire.End, out.Events[2].Frame.Kind)
}

func TestEveryPartOfATraceIsRedactedAndTheOriginalKept(t *testing.T) {
	const c = "CANARY-1"
	request := serverFrame(wire.Data, `{"params":{"arguments":{"password":"pw1"}}}`)
	request.Frame.HTTP = &wire.HTTP{Header: http.Header{"Mcp-Param-Word": {"pw1"}, "X-Echo": {c}}}
	end := serverFrame(wire.End, "")
	end.Frame.Exit = &wire.Exit{Reason: c}
	in := &trace.Trace{Session: trace.Session{Name: c, Incomplete: c}, Events: []trace.Event{
		serverFrame(wire.Aside, ": "+c),
		{Open: &trace.Conn{Command: []string{"srv", "--token", c}, URL: "http://h/" + c, Dir: "/" + c}},
		request, serverFrame(wire.Stderr, c), end,
		{Call: &trace.Call{
			Target: c, Params: `{"a":"` + c + `"}`, Result: `"` + c + `"`, Error: `{"data":"` + c + `"}`, Reason: c,
			ResultSize: 10, Decision: &trace.Decision{Rule: c},
		}},
		{Note: &trace.Note{Text: c, Data: json.RawMessage(`["` + c + `"]`), Catalog: &trace.Catalog{
			Instructions: c, Incomplete: c, Tools: []trace.Tool{{Definition: json.RawMessage(`{"description":"` + c + `"}`), Sent: `"` + c + `"`}},
		}}},
	}}
	dump := func(tr *trace.Trace) string {
		data, err := json.Marshal(tr)
		require.NoError(t, err)
		for _, e := range tr.Events {
			data = append(data, e.Frame.Data...)
		}
		return string(data)
	}
	before := dump(in)
	r := newRedactor(t)
	out := r.Trace(in)
	assert.NotContains(t, dump(out), c)
	assert.NotContains(t, dump(out), "pw1")
	assert.True(t, out.Redacted)
	assert.Equal(t, 10, out.Events[5].Call.ResultSize)
	assert.Equal(t, before, dump(in))
	assert.Equal(t, dump(out), dump(r.Trace(out)))
	assert.Equal(t, "§", masked(r.Text(c)), "what the trace gave away is remembered")
}
