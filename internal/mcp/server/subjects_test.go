package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/gateway"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testhome.Wrap(m)) }

// A subject starts a server with two tools: docs__fast answers "fast" at once,
// and docs__slow answers "slow" after a delay.
type subject func(t *testing.T, c clock.Clock, delay time.Duration) wire.Dialer

var subjects = map[string]subject{"fake": startFake, "replay": startReplay, "gateway": startGateway}

func writeFile(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func fakeFile(t *testing.T, dir, prefix string, delay time.Duration) string {
	return writeFile(t, dir, "docs.yaml", fmt.Sprintf(`tools:
  - {name: %[1]sfast, annotations: {readOnlyHint: true}, replies: [{text: fast}]}
  - {name: %[1]sslow, annotations: {readOnlyHint: true}, replies: [{text: slow, after: %[2]s}]}`, prefix, delay))
}

func startFake(t *testing.T, c clock.Clock, delay time.Duration) wire.Dialer {
	spec, err := fakes.Load(fakeFile(t, t.TempDir(), "docs__", delay))
	require.NoError(t, err)
	return spec.Server(c).Dial
}

func startReplay(t *testing.T, c clock.Clock, delay time.Duration) wire.Dialer {
	fixture, err := replay.Load(writeFile(t, t.TempDir(), "docs.jsonl", fmt.Sprintf(`{"format":"mcpbench-fixture","version":1,"repeat":true}
		{"request":{"method":"tools/list"},"modern":true}
		{"reply":{"result":{"resultType":"complete","ttlMs":0,"cacheScope":"private","tools":[{"name":"docs__fast"},{"name":"docs__slow"}]}}}
		{"request":{"method":"tools/call","params":{"name":"docs__fast"}}}
		{"reply":{"result":{"content":[{"type":"text","text":"fast"}]}}}
		{"request":{"method":"tools/call","params":{"name":"docs__slow"}}}
		{"reply":{"result":{"content":[{"type":"text","text":"slow"}]}},"ms":%d}`, delay.Milliseconds())))
	require.NoError(t, err)
	return fixture.Server(c, replay.Options{Timing: 1}).Dial
}

func startGateway(t *testing.T, c clock.Clock, delay time.Duration) wire.Dialer {
	dir := t.TempDir()
	fakeFile(t, dir, "", delay)
	cfg, err := hosts.Load(config.Options{Dir: dir, File: writeFile(t, dir, "mcpbench.yaml", "servers: {docs: {fake: docs.yaml}}")})
	require.NoError(t, err)
	policy, err := cfg.Policy("", "")
	require.NoError(t, err)
	redactor, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	g, err := gateway.Start(t.Context(), gateway.Options{
		Harness: harness.Options{
			Config: cfg, Policy: policy, Clock: c, Log: trace.NewLog(c, func(trace.Event) {}), Backend: new(target.Loader).Open,
		},
		Redactor: redactor, Warn: func(err error) { t.Error(err) },
	})
	require.NoError(t, err)
	t.Cleanup(g.Close)
	return g.Dial
}

// behindAFault has a fault, and not the server, take the time of docs__slow.
func behindAFault(start subject) subject {
	return func(t *testing.T, c clock.Clock, delay time.Duration) wire.Dialer {
		rules := []fault.Rule{{Do: "delay", Tool: "docs__slow", For: delay}, {Do: "delay", Tool: "docs__fast", For: time.Millisecond}}
		return fault.NewInjector(rules, 0, c, nil).Wrap("docs")(start(t, c, 0))
	}
}

// longDelay passes only when a test says so.
const longDelay = 24 * time.Hour

// A heldClock is the real clock, but for timers of about longDelay.
type heldClock struct {
	clock.Clock

	mu      sync.Mutex
	skipped time.Duration
	held    map[*func()]bool
}

func newHeldClock() *heldClock { return &heldClock{Clock: clock.Real(), held: map[*func()]bool{}} }

func (c *heldClock) Now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Clock.Now() + c.skipped
}

func (c *heldClock) AfterFunc(d time.Duration, f func()) func() {
	if d < longDelay/2 {
		return c.Clock.AfterFunc(d, f)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[&f] = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.held, &f)
	}
}

// awaitHeld waits until exactly n slow calls are under way.
func (c *heldClock) awaitHeld(t *testing.T, n int) {
	t.Helper()
	require.Eventually(t, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.held) == n
	}, mcptest.Patience, time.Millisecond, "%d slow calls should be under way", n)
}

// release lets the long delay pass.
func (c *heldClock) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipped += longDelay
	for f := range c.held {
		go (*f)()
	}
	clear(c.held)
}
