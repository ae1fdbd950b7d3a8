package scenarios_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/scenarios"
)

// An updateRig is a folder whose configuration has the servers notes and other, both at one endpoint.
type updateRig struct {
	*testing.T
	handler atomic.Pointer[http.Handler]
	mu      sync.Mutex
	bodies  string
}

func newUpdateRig(t *testing.T) *updateRig {
	t.Chdir(t.TempDir())
	r := &updateRig{T: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.bodies += string(body)
		r.mu.Unlock()
		request.Body = io.NopCloser(bytes.NewReader(body))
		(*r.handler.Load()).ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.write("mcpbench.yaml", "servers: {notes: {url: "+server.URL+"/mcp}, other: {url: "+server.URL+"/mcp}}",
		"profiles: {one: {allow: [mcp.notes]}, two: {allow: [mcp.notes]}, both: {}}")
	return r
}

func (r *updateRig) write(name string, lines ...string) {
	require.NoError(r, os.WriteFile(name, []byte(strings.Join(lines, "\n")), 0o600))
}

func (r *updateRig) fixture() string {
	text, err := os.ReadFile("notes.jsonl")
	require.NoError(r, err)
	return string(text)
}

func (r *updateRig) serve(tools string) {
	r.write("fake.yaml", "tools: ["+tools+"]")
	spec, err := fakes.Load("fake.yaml")
	require.NoError(r, err)
	r.handler.Store(new(spec.Handler(r.Context())))
}

func (r *updateRig) scenario(name string, lines ...string) {
	r.write(name+".scenario.yaml", append(lines, "config: mcpbench.yaml", "servers: {notes: {replay: notes.jsonl}}")...)
}

// passes runs scenarios, and returns their notes.
func (r *updateRig) passes(update bool, names ...string) (notes string) {
	r.Helper()
	for i := range names {
		names[i] += ".scenario.yaml"
	}
	run, err := scenarios.Run(r.Context(), scenarios.Options{Update: update, AllowWrites: true}, names...)
	require.NoError(r, err)
	for _, s := range run.Scenarios {
		require.True(r, s.Passed, "%s: %s%s", s.Name, s.Error, failures(s))
		notes += strings.Join(s.Notes, "\n") + "\n"
	}
	return notes
}

func TestAnUpdateSendsEachCallOnce(t *testing.T) {
	const both = "steps: [{call: mcp.notes.add, args: {to: recorded}}, {call: mcp.other.add, args: {to: live}}]"
	for lines, times := range map[string]int{
		"":                          1,
		"repeat: {times: 3}":        3,
		"sweep: true":               1,
		"matrix: {profile: [both]}": 1,
		"expect: {policy: {asked_first: [mcp.other.add]}}": 1,
		"faults: [{server: notes, do: delay, for: 1ms}]":   1,
	} {
		t.Run(lines, func(t *testing.T) {
			r := newUpdateRig(t)
			r.serve("{name: add, replies: [{text: done}]}")
			r.scenario("a", both, lines)
			r.passes(true, "a")
			assert.Equal(t, times, strings.Count(r.bodies, `"to":"recorded"`))
			assert.Equal(t, times, strings.Count(r.bodies, `"to":"live"`))
			assert.Equal(t, times, strings.Count(r.fixture(), `"to":"recorded"`))
		})
	}
}

func TestScenariosThatShareAFixtureKeepTheirOwnAnswers(t *testing.T) {
	r := newUpdateRig(t)
	record := func(name string) {
		r.serve("{name: list, replies: [{text: of " + name + "}]}")
		r.scenario(name, "matrix: {profile: [one, two]}", "steps: [{call: mcp.notes.list, expect: {equals: of "+name+"}}]")
		r.passes(true, name)
	}
	r.write("notes.jsonl", `{"format":"mcpbench-fixture","version":1}`, "# The list.",
		`{"request":{"method":"tools/list"}}`, `{"reply":{"result":{"tools":[{"name":"list","inputSchema":{"type":"object"}}]}}}`,
		`{"request":{"method":"tools/call","params":{"name":"list"}}}`, `{"reply":{"result":{"content":[{"type":"text","text":"of old"}]}}}`)
	r.scenario("old", "profile: one", "steps: [{call: mcp.notes.list, expect: {equals: of old}}]")
	record("b")
	record("a")
	before := r.fixture()
	record("b")
	assert.Equal(t, before, r.fixture())
	r.passes(false, "b", "old", "a")

	// One that cannot be read today loses nothing, and what nobody uses goes.
	r.write("b.scenario.yaml", "steps: [")
	require.NoError(t, os.Remove("old.scenario.yaml"))
	record("a")
	assert.Contains(t, r.fixture(), "of b")
	assert.NotContains(t, r.fixture(), "of old")
	assert.Equal(t, 1, strings.Count(r.fixture(), "# The list.\n"+`{"request":{"method":"tools/list"`))
}

func TestAnUpdateNamesWhatItAccepts(t *testing.T) {
	r := newUpdateRig(t)
	r.scenario("a", "profile: one", "steps: [{call: mcp.notes.list}]")
	r.serve("{name: list, replies: [{text: tea}]}, {name: get, replies: [{text: x}]}, {name: put, replies: [{text: x}]}")
	assert.NotContains(t, r.passes(true, "a"), "accepted")
	r.serve("{name: list, replies: [{text: milk}]}, {name: put, input_schema: {type: object, required: [id]}, replies: [{text: x}]}")
	notes := r.passes(true, "a")
	assert.Contains(t, notes, "accepted (breaking): mcp.notes.get: the tool is gone")
	assert.Contains(t, notes, "accepted (breaking): mcp.notes.put: input.id is now required")
	assert.Contains(t, notes, `accepted (result): mcp.notes.list: content[0].text: "tea" → "milk"`)
	assert.Equal(t, "notes.jsonl is unchanged\n", r.passes(true, "a"))
}

func TestAScenarioNotesThatItsReplayGuessed(t *testing.T) {
	r := newUpdateRig(t)
	login := func(digits string) string {
		return `{"request":{"method":"tools/call","params":{"name":"login","arguments":{"password":"REDACTED-` + digits + `"}}}}` + "\n" + `{"reply":{"result":{"content":[]}}}`
	}
	r.write("notes.jsonl", `{"format":"mcpbench-fixture","version":1}`, login("aaaaaaaaaaaa"), login("bbbbbbbbbbbb"),
		`{"request":{"method":"tools/list"}}`, `{"reply":{"result":{"tools":[{"name":"login","inputSchema":{"type":"object"}}]}}}`)
	r.scenario("a", "profile: one", "steps: [{call: mcp.notes.login, args: {password: any}}]")
	assert.Contains(t, r.passes(false, "a"), "the replay guessed that tools/call login is the recording at notes.jsonl:2")
}
