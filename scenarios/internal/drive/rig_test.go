package drive

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testhome.Wrap(m)) }

const docsFake = `
protocol: legacy
instructions: Search before you answer.
tools:
  - {name: search, replies: [{when: {query: holiday}, text: 25 days}, {text: nothing}]}
  - {name: delete_page, replies: [{text: gone}]}
  - {name: unlock, replies: [{text: open, add_tools: [export]}]}
  - {name: export, unlisted: true, replies: [{text: exported}]}
`

// An agent stands in for a real host, in this process. The zero value offers
// every tool of the server docs as mcp__docs__NAME, and makes each call unasked.
type agent struct {
	// host, if set, is the known host that the driver takes it for.
	host string
	// name, if set, gives a tool the name that the model sees, or none to hide it.
	name func(tool string) string
	// asks holds the tools for which it asks the scripted person.
	asks []string
	// says, if it returns anything, is what the model is told in place of a call.
	says func(tool string) string
	// shows, if set, changes what the model is told of a result.
	shows func(text string) string
	// sends, if set, gives the arguments of each call that it sends for one of the model's.
	sends func(arguments string) []string
	// extra is a further tool that it offers, and prompt its system prompt.
	extra, prompt string
	// absent keeps it from connecting, and quits makes it exit without calling the model.
	absent, quits bool

	// These describe its server: further members of the entry and the faults, as
	// YAML, and whether the router takes it for a live one.
	entry, faults string
	live          bool
}

// A skipping clock is a real one that a test can move on.
type skipping struct {
	clock.Clock
	skipped atomic.Int64
}

func (c *skipping) Now() time.Duration { return c.Clock.Now() + time.Duration(c.skipped.Load()) }

// A rig is a session whose host is an agent.
type rig struct {
	*HostSession
	t      *testing.T
	trace  *trace.Trace
	router *router
}

// newDriver returns a driver whose program is a script that prints a version.
func newDriver(t *testing.T, host string) *Driver {
	command := filepath.Join(t.TempDir(), cmp.Or(host, "agent"))
	require.NoError(t, os.WriteFile(command, []byte("#!/bin/sh\necho 1.0\n"), 0o700))
	if host == "" {
		command += " {mcp_config} {url}"
	}
	d, err := New(command, []string{"bridge"})
	require.NoError(t, err)
	return d
}

func (a agent) options(t *testing.T, write func(trace.Event)) Options {
	dir := t.TempDir()
	file := filepath.Join(dir, "mcpbench.yaml")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "docs.yaml"), []byte(docsFake), 0o600))
	require.NoError(t, os.WriteFile(file, []byte("servers: {docs: {fake: docs.yaml, "+a.entry+"}}"), 0o600))
	cfg, err := hosts.Load(config.Options{Dir: dir, File: file, Host: a.host})
	require.NoError(t, err)
	opts := Options{Config: cfg, Clock: &skipping{Clock: clock.Real()}, Write: write}
	opts.Backend = func(s *config.Server, on clock.Clock) (target.Backend, error) {
		b, err := new(target.Loader).Open(s, on)
		if a.live {
			b.Conn.Backend = trace.Live
		}
		return b, err
	}
	faults, err := doc.ParseYAML("faults", "["+a.faults+"]")
	require.NoError(t, err)
	require.NoError(t, doc.Decode(faults, &opts.Faults))
	return opts
}

// newRig returns a session whose host has yet to start.
func (a agent) newRig(t *testing.T) *rig {
	r := &rig{t: t, trace: &trace.Trace{Session: trace.Session{Origin: trace.Driven}}}
	r.HostSession = newHostSession(newDriver(t, a.host), a.options(t, r.trace.Write))
	r.root = t.TempDir()
	r.router = newRouter(t.Context(), r.HostSession)
	t.Cleanup(r.router.serving.Wait)
	return r
}

// stdioRoute returns what a bridge to the server would be connected to.
func (r *rig) stdioRoute(shadowed error) wire.Dialer {
	route, err := r.router.route(r.opts.Config.Servers[0], "stdio", shadowed)
	require.NoError(r.t, err)
	return r.router.dialers[route.Argv[len(route.Argv)-1]]
}

// run plays a script against the agent, and returns the rig with its whole trace.
func (a agent) run(t *testing.T, script func(*rig)) *rig {
	r := a.newRig(t)
	dial := r.stdioRoute(nil)
	go func() {
		defer close(r.exited)
		a.play(t.Context(), r.HostSession, dial)
	}()
	r.awaitFirstTurn(t.Context())
	if r.err == nil {
		script(r)
		r.finish(t.Context())
	}
	<-r.exited
	r.trace.Close()
	return r
}

func (a agent) play(ctx context.Context, s *HostSession, dial wire.Dialer) {
	var changed atomic.Bool
	if a.absent {
		dial = failing(errors.New("not wanted"))
	}
	server, err := client.Connect(ctx, dial, time.Minute, client.Options{
		Clock: clock.Real(), Legacy: "2025-11-25", Notified: func(wire.Message) { changed.Store(true) },
	})
	if err == nil {
		defer server.Close()
		changed.Store(true)
	}
	var offered, messages []string
	tools := map[string]string{}
	for !a.quits {
		if changed.Swap(false) {
			catalog, _ := server.Tools(ctx, time.Minute, false)
			offered = a.offer(catalog, tools)
		}
		prompt := wire.Object("role", `"system"`, "content", wire.Quote(a.prompt))
		body := wire.Object("tools", wire.Array(offered...), "messages", wire.Array(append([]string{prompt}, messages...)...))
		response := httptest.NewRecorder()
		s.endpoint.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/v1/chat/completions", strings.NewReader(body)))
		calls := gjson.Get(response.Body.String(), "choices.0.message.tool_calls").Array()
		if len(calls) == 0 {
			return
		}
		for _, call := range slices.Backward(calls) { // a host need not keep their order
			name := call.Get("function.name").Str
			told := a.call(ctx, s, server, name, tools, call.Get("function.arguments").Str)
			messages = append(messages, wire.Object("role", `"tool"`, "tool_call_id", call.Get("id").Raw, "content", wire.Quote(told)))
		}
	}
}

// offer returns the definitions for the model, and puts in tools what each name stands for.
func (a agent) offer(catalog *trace.Catalog, tools map[string]string) (offered []string) {
	names := []string{a.extra}
	for _, tool := range catalog.Tools {
		name := "mcp__docs__" + tool.Name
		if a.name != nil {
			name = a.name(tool.Name)
		}
		names, tools[name] = append(names, name), tool.Name
	}
	for _, name := range names {
		if name != "" {
			offered = append(offered, wire.Object("function", wire.Object("name", wire.Quote(name), "parameters", `{"type":"object"}`)))
		}
	}
	return offered
}

func (a agent) call(ctx context.Context, s *HostSession, server *client.Session, name string, tools map[string]string, arguments string) string {
	tool := tools[name]
	if a.says != nil && a.says(name) == letThrough {
		tool = strings.TrimPrefix(name, "mcp__docs__")
	} else if a.says != nil && a.says(name) != "" {
		return a.says(name)
	}
	switch {
	case tool == "":
		return "no such tool"
	case slices.Contains(a.asks, tool) && !s.approve(name, arguments):
		return "the user said no"
	}
	told, sent := "", []string{arguments}
	if a.sends != nil {
		sent = a.sends(arguments)
	}
	for _, arguments := range sent {
		call := server.Do(ctx, client.Request{Method: trace.CallTool, Params: trace.Params(trace.CallTool, tool, arguments), Timeout: time.Minute})
		told = gjson.Get(call.Result, "content.0.text").Str + call.Reason
	}
	if a.shows != nil {
		return a.shows(told)
	}
	return told
}

// letThrough, from says, has the agent make a call of a tool that it never offered.
const letThrough = "let it through"

func hiding(hidden string) func(string) string {
	return func(tool string) string {
		if tool == hidden {
			return ""
		}
		return "mcp__docs__" + tool
	}
}

func step(tool string) Step {
	return Step{Server: "docs", Method: trace.CallTool, Target: tool, Approve: true}
}

func search(query string) Step {
	s := step("search")
	s.Arguments = wire.Object("query", strconv.Quote(query))
	return s
}

// expect makes a step, and checks how it ends.
func (r *rig) expect(outcome trace.Outcome, s Step) *trace.Call {
	r.t.Helper()
	call := cmp.Or(r.Call(r.t.Context(), []Step{s})[0], &trace.Call{})
	assert.Equal(r.t, outcome, call.Outcome, "%s: %s", s.Target, call.Reason)
	return call
}

func (r *rig) skipTime(d time.Duration) { r.clock.(*skipping).skipped.Add(int64(d)) }

// offered returns the tools that the model has of the server.
func (r *rig) offered() (names []string) {
	for _, c := range r.Catalogs(r.t.Context()) {
		for _, tool := range c.Tools {
			if !tool.Hidden {
				names = append(names, tool.Name)
			}
		}
	}
	return names
}

func (r *rig) arrivals() (tools []string) {
	for _, call := range r.trace.Requests(trace.ServerSide) {
		if call.Method == trace.CallTool {
			tools = append(tools, call.Target)
		}
	}
	return tools
}

// notes returns the kinds, with their texts, of the notes of these kinds.
func (r *rig) notes(kinds ...trace.NoteKind) (found []string) {
	for _, e := range r.trace.Events {
		if e.Note != nil && slices.Contains(kinds, e.Note.Kind) {
			found = append(found, strings.TrimSuffix(string(e.Note.Kind)+": "+e.Note.Text, ": "))
		}
	}
	return found
}

func textOf(call *trace.Call) string { return gjson.Get(call.Result, "content.0.text").Str }
