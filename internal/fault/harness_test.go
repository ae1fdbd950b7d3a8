package fault_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// With the arguments "serve SPEC RULES", the test binary is a server on stdio.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "serve" {
		// Without cgo, Go ends a program that waits for nothing, as one that ignores its shutdown does.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		c := clock.Real()
		exit, err := stdio.Serve(context.Background(), os.Stdin, os.Stdout, os.Stderr, server(os.Args[2], os.Args[3], c))
		if err != nil {
			exit.Code = 1
		}
		os.Exit(exit.Code)
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func injector(text string, c clock.Clock, note func(trace.Note)) *fault.Injector {
	var rules []fault.Rule
	must(0, doc.Decode(must(doc.ParseYAML("rules", text)), &rules))
	return fault.NewInjector(rules, 0, c, note)
}

func server(spec, rules string, c clock.Clock) wire.Dialer {
	dial := must(fakes.Load(spec)).Server(c).Dial
	if wrap := injector(rules, c, nil).Wrap("docs"); wrap != nil {
		return wrap(dial)
	}
	return dial
}

// A faultCase is what a fault on the tool write does to a call of it, and to
// a later call of the tool read.
type faultCase struct {
	settings     string
	write, read  trace.Outcome
	writeReaches bool
	// shows is the fault's own sign in what the client saw.
	shows func(*observed) bool
}

type observed struct {
	trace    *trace.Trace
	write    trace.Call
	read     trace.Call
	catalog  *trace.Catalog
	received []wire.Frame
}

func (o *observed) count(kind wire.Kind, text string) (n int) {
	for _, f := range o.received {
		if f.Kind == kind {
			n += strings.Count(string(f.Data), text)
		}
	}
	return n
}

func sent(text string, times int) func(*observed) bool {
	return func(o *observed) bool { return o.count(wire.Data, text) == times }
}

func reason(text string) func(*observed) bool {
	return func(o *observed) bool { return strings.Contains(o.write.Reason, text) }
}

func slow(o *observed) bool { return o.write.Latency() >= 100*time.Millisecond }

const onWrite = "tool: write"

var faultCases = map[string]faultCase{
	"start_fail": {"", trace.Unavailable, trace.Unavailable, false, reason("the server is down")},
	"start_hang": {"", trace.Unavailable, trace.Unavailable, false, reason("no answer within")},
	"start_slow": {"for: 100ms", trace.OK, trace.OK, true, func(o *observed) bool {
		return o.trace.Notes(trace.Ready)[0].At >= 100*time.Millisecond
	}},
	"delay":        {onWrite + ", for: 100ms", trace.OK, trace.OK, true, slow},
	"hang":         {onWrite, trace.Timeout, trace.OK, false, sent("written", 0)},
	"error":        {onWrite + ", code: -31000", trace.Error, trace.OK, false, reason("-31000")},
	"tool_error":   {onWrite + ", message: disk full", trace.ToolError, trace.OK, false, reason("disk full")},
	"crash":        {onWrite, trace.Unavailable, trace.OK, false, sent("written", 0)},
	"crash_after":  {onWrite, trace.Unavailable, trace.OK, true, sent("written", 0)},
	"lost_reply":   {onWrite, trace.Timeout, trace.OK, true, sent("written", 0)},
	"stray_stdout": {onWrite, trace.OK, trace.OK, true, sent("ready v1", 1)},
	"truncate": {onWrite, trace.Unavailable, trace.OK, true, func(o *observed) bool {
		return slices.ContainsFunc(o.received, func(f wire.Frame) bool { return len(f.Data) > 0 && !wire.Valid(f.Data) })
	}},
	"malformed": {onWrite, trace.Timeout, trace.OK, true, sent(",}", 1)},
	"wrong_id":  {onWrite, trace.Timeout, trace.OK, true, sent(`"id":2000000000`, 1)},
	"duplicate": {onWrite, trace.OK, trace.OK, true, sent("written", 2)},
	"oversize": {onWrite + ", size: 70000", trace.OK, trace.OK, true, func(o *observed) bool {
		return o.write.ResultSize > 70_000 && strings.Contains(o.write.Result, "written")
	}},
	"drip":         {onWrite + ", for: 100ms", trace.OK, trace.OK, true, slow},
	"stderr_flood": {onWrite, trace.OK, trace.OK, true, func(o *observed) bool { return o.count(wire.Stderr, ";") > 9000 }},
	"list_changed": {onWrite, trace.OK, trace.OK, true, func(o *observed) bool { return len(o.catalog.Tools) == 3 }},
	"endless_pages": {"", trace.OK, trace.OK, true, func(o *observed) bool {
		return len(o.catalog.Tools) == 2 && strings.Contains(o.catalog.Incomplete, "never ends")
	}},
	"ignore_shutdown": {"", trace.OK, trace.OK, true, func(o *observed) bool { return o.received[len(o.received)-1].Exit.Forced }},
	"http_401":        {onWrite, trace.Error, trace.OK, false, reason("401")},
	"http_429": {onWrite + ", for: 7s", trace.Limited, trace.OK, false, func(o *observed) bool {
		return slices.ContainsFunc(o.received, func(f wire.Frame) bool { return f.HTTP != nil && f.HTTP.Header.Get("Retry-After") == "7" })
	}},
	"http_500":        {onWrite, trace.Error, trace.OK, false, reason("500")},
	"session_expired": {onWrite, trace.Unavailable, trace.OK, false, sent("serverInfo", 2)},
	"drop_stream":     {onWrite, trace.Unavailable, trace.OK, true, reason("ended before the reply")},
}

// A place is where the faults stand.
type place string

const (
	simulated place = "simulated"
	inFront   place = "in front of a live server"
	behind    place = "inside a live server"
)

func TestEachFaultHasOneOutcomeOnBothClocks(t *testing.T) {
	dir, tested := t.TempDir(), map[string]bool{}
	var cases errgroup.Group
	cases.SetLimit(16) // they mostly wait, but too many at once would time each other out
	for _, over := range []string{"stdio", "http"} {
		for _, ready := range fault.RulesFor(over) {
			name := ready.Do
			tested[name] = true
			spec := filepath.Join(dir, over+name+".yaml")
			text := `tools: [{name: write, replies: [{text: written}]}, {name: read}]`
			if name == "session_expired" {
				text += "\nprotocol: legacy"
			}
			require.NoError(t, os.WriteFile(spec, []byte(text), 0o600))
			for _, at := range []place{simulated, inFront, behind} {
				if name == "ignore_shutdown" && at == inFront {
					continue // the harness waits ten seconds for it
				}
				cases.Go(func() error {
					t.Run(fmt.Sprintf("%s/%s/%s", name, over, at), func(t *testing.T) { checkFault(t, name, spec, over, at) })
					return nil
				})
			}
		}
	}
	require.NoError(t, cases.Wait())
	assert.ElementsMatch(t, slices.Collect(maps.Keys(faultCases)), slices.Collect(maps.Keys(tested)))
}

func expected(name, over string) faultCase {
	want := faultCases[name]
	if over == "http" && (name == "malformed" || name == "wrong_id") {
		want.write = trace.Unavailable // the response has ended, so the client need not wait
	}
	return want
}

func checkFault(t *testing.T, name, spec, over string, at place) {
	want := expected(name, over)
	rule := strings.TrimSuffix("do: "+name+", "+want.settings, ", ")
	front, inside := "{"+rule+"}", "[]"
	if at == behind {
		front, inside = inside, front
	}
	var o *observed
	if at == simulated {
		sim := &clock.Sim{}
		require.NoError(t, sim.Run(func() { o = observe(t, sim, name, over, server(spec, inside, sim), front) }))
	} else {
		o = observe(t, clock.Real(), name, over, live(t, spec, inside, over), front)
	}

	assert.Equal(t, want.write, o.write.Outcome, o.write.Reason)
	assert.Equal(t, want.read, o.read.Outcome, o.read.Reason)
	assert.True(t, want.shows(o), "the fault left no sign: %s", o.write.Reason)
	if at == behind {
		return
	}
	reached := slices.ContainsFunc(o.trace.Requests(trace.ServerSide), func(c *trace.Call) bool { return c.Target == "write" })
	assert.Equal(t, want.writeReaches, reached, "the call reached the server")
	if notes := o.trace.Notes(trace.Injected); assert.NotEmpty(t, notes) {
		assert.Equal(t, name, notes[0].Text)
	}
	silent := strings.HasPrefix(name, "start_") || name == "hang" || name == "lost_reply"
	assert.Equal(t, !silent, slices.ContainsFunc(o.received, func(f wire.Frame) bool { return f.Fault == name }), "a frame is marked")
}

func live(t *testing.T, spec, rules, over string) wire.Dialer {
	if over == "stdio" {
		return stdio.Process{Argv: []string{must(os.Executable()), "serve", spec, rules}, Env: []string{"GORACE=atexit_sleep_ms=0"}}.Dial
	}
	socket := must(httpx.Listen(":0"))
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	wg.Go(func() {
		assert.NoError(t, (&httpx.Listener{Dial: server(spec, rules, clock.Real())}).Serve(t.Context(), socket))
	})
	return httpx.Remote{URL: "http://" + socket.Addr().String() + httpx.Path}.Dial
}

func observe(t *testing.T, c clock.Clock, name, over string, dial wire.Dialer, rules string) *observed {
	const patient, brief = time.Minute, 2 * time.Second
	o := &observed{trace: &trace.Trace{Session: trace.Session{Origin: trace.Run}}}
	log := trace.NewLog(c, o.trace.Write)
	docs := &config.Server{Name: "docs", Enabled: true, Transport: over, StartTimeout: patient, CallTimeout: patient}
	if name == "start_hang" {
		docs.StartTimeout = brief
	}
	restarting := *host.Builtin
	restarting.Restart = host.OnCall
	h := must(harness.New(t.Context(), harness.Options{
		Config: &config.Config{Host: &restarting, Servers: []*config.Server{docs}}, Policy: policy.New(), Clock: c, Log: log,
		Backend: func(*config.Server, clock.Clock) (target.Backend, error) {
			return target.Backend{Conn: trace.Conn{Server: "docs", Transport: over}, Dial: dial}, nil
		},
		Faults: injector(rules, c, log.Note).Wrap,
	}))
	must(0, h.Start())
	call := func(tool string, timeout time.Duration) trace.Call {
		docs.CallTimeout = timeout
		return h.Call(t.Context(), harness.Request{Server: "docs", Target: tool, Approve: func(trace.Decision) bool { return true }})
	}
	if expected(name, over).write == trace.Timeout {
		o.write = call("write", brief)
	} else {
		o.write = call("write", patient)
	}
	o.read = call("read", patient)
	o.catalog = h.Catalogs(t.Context())[0]
	h.Close()
	o.trace.Close()
	for _, e := range o.trace.Events {
		if e.IsFrame() && e.From == trace.Server && e.Side&trace.ClientSide != 0 {
			o.received = append(o.received, e.Frame)
		}
	}
	return o
}
