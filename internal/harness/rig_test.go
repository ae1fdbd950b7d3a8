package harness_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testhome.Wrap(m)) }

const docsFake = `
tools:
  - {name: search, annotations: {readOnlyHint: true}, replies: [{text: "25 days", after: 100ms}]}
  - {name: essay, annotations: {readOnlyHint: true}, replies: [{text: "one two three four five six seven eight nine ten"}]}
  - {name: crawl, annotations: {readOnlyHint: true}, replies: [{text: done, after: 1h, progress: 10}]}
  - {name: unlock, annotations: {readOnlyHint: true}, replies: [{text: open, add_tools: [delete_all]}]}
  - {name: delete_page, replies: [{text: gone}]}
  - {name: delete_all, unlisted: true, replies: [{text: gone}]}
resources: [{uri: "doc://a", text: a}]
`

const trackerFake = `
protocol: legacy
page_size: 1
tools:
  - {name: list, annotations: {readOnlyHint: true}, replies: [{text: "3 open", after: 10ms}]}
  - {name: close, replies: [{text: closed}]}
`

// A setup is a harness before the two fakes above. Its strings are YAML.
type setup struct {
	// docs holds further members of that server's entry.
	docs, policy, faults string
	profile              string
	// host changes how the built-in host behaves.
	host func(*host.Host)
}

// A rig is a started harness on the simulated clock.
type rig struct {
	*harness.Harness
	t        *testing.T
	trace    *trace.Trace
	startErr error
	// changes counts the calls of Options.Changed.
	changes int
}

func (s setup) load(t *testing.T) *config.Config {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"docs.yaml": docsFake, "tracker.yaml": trackerFake,
		"mcpbench.yaml": "servers: {docs: {fake: docs.yaml, " + s.docs + "}, tracker: {fake: tracker.yaml}}\n" +
			"profiles: {reading: {allow: [mcp.docs.search]}, writing: {allow: [mcp.tracker]}}\npolicy: {" + s.policy + "}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	cfg, err := hosts.Load(config.Options{Dir: dir, File: filepath.Join(dir, "mcpbench.yaml")})
	require.NoError(t, err)
	if s.host != nil {
		changed := *cfg.Host
		s.host(&changed)
		cfg.Host = &changed
	}
	return cfg
}

// run gives use the harness, closes it, and returns the rig with its whole trace.
func (s setup) run(t *testing.T, use func(*rig)) *rig {
	t.Helper()
	cfg := s.load(t)
	rules, err := cfg.Policy(s.profile, "")
	require.NoError(t, err)
	node, err := doc.ParseYAML("faults", "["+s.faults+"]")
	require.NoError(t, err)
	var faults []fault.Rule
	require.NoError(t, doc.Decode(node, &faults))

	r, sim := &rig{t: t, trace: &trace.Trace{Session: trace.Session{Origin: trace.Run}}}, new(clock.Sim)
	require.NoError(t, sim.Run(func() {
		log := trace.NewLog(sim, r.trace.Write)
		r.Harness, err = harness.New(t.Context(), harness.Options{
			Config: cfg, Policy: rules, Clock: sim, Log: log, Backend: new(target.Loader).Open,
			Faults: fault.NewInjector(faults, 0, sim, log.Note).Wrap, Changed: func() { r.changes++ },
		})
		if err != nil {
			return
		}
		defer r.Close()
		r.startErr = r.Start()
		use(r)
	}))
	require.NoError(t, err)
	return r
}

func yes(trace.Decision) bool { return true }

// expect calls a tool, for a person who approves, and checks how that ends.
func (r *rig) expect(outcome trace.Outcome, server, tool string) *trace.Call {
	r.t.Helper()
	call := r.Call(r.t.Context(), harness.Request{Server: server, Target: tool, Approve: yes})
	assert.Equal(r.t, outcome, call.Outcome, "%s at %v: %s", call.Name(), call.End, call.Reason)
	return &call
}

func (r *rig) wait(d time.Duration) {
	assert.NoError(r.t, clock.Sleep(context.Background(), r.Clock, d))
}

func (r *rig) switchTo(profile string) {
	rules, err := r.Config.Policy(profile, "")
	if assert.NoError(r.t, err) {
		assert.NoError(r.t, r.Switch(r.t.Context(), profile, rules))
	}
}

// offered returns the tools that a server now offers the model.
func (r *rig) offered(server string) (names []string) {
	catalog, _ := r.Catalog(r.t.Context(), server)
	for _, tool := range catalog.Tools {
		if !tool.Hidden {
			names = append(names, tool.Name)
		}
	}
	return names
}

// times returns when a server had each note of a kind.
func (r *rig) times(kind trace.NoteKind, server string) (times []string) {
	for _, n := range r.trace.Notes(kind) {
		if n.Server == server {
			times = append(times, n.At.String())
		}
	}
	return times
}

// arrivals returns the calls that reached a server.
func (r *rig) arrivals() (targets []string) {
	for _, call := range r.trace.Requests(trace.ServerSide) {
		if trace.IsCall(call.Method) {
			targets = append(targets, call.Target)
		}
	}
	return targets
}

// cancellations returns the calls that the harness told a server it had given up.
func (r *rig) cancellations() (reasons []string) {
	for _, call := range r.trace.Requests(trace.ClientSide) {
		if trace.IsCall(call.Method) && call.Outcome == trace.Timeout {
			reasons = append(reasons, call.Reason)
		}
	}
	return reasons
}
