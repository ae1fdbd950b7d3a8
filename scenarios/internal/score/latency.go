package score

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

type percentiles struct {
	P50 doc.At[time.Duration] `key:"p50" help:"The limit on the median call."`
	P95 doc.At[time.Duration] `key:"p95" help:"The limit on the 95th percentile of calls."`
	P99 doc.At[time.Duration] `key:"p99" help:"The limit on the 99th percentile of calls."`
	Max doc.At[time.Duration] `key:"max" help:"The limit on the slowest call."`
}

type serverLatency struct {
	percentiles
	Startup doc.At[time.Duration] `key:"startup" help:"How long the server may take to be ready."`
}

// ByPattern is a mapping whose keys are tool patterns.
type ByPattern[T any] []PatternEntry[T]

// A PatternEntry is a pattern and its value.
type PatternEntry[T any] struct {
	Pattern policy.Pattern
	V       T
}

// UnmarshalNode implements doc.Unmarshaler.
func (m *ByPattern[T]) UnmarshalNode(n *doc.Node) error {
	var entries doc.Map[T]
	errs := []error{doc.Decode(n, &entries)}
	for _, entry := range entries {
		pattern, err := policy.PatternAt(entry.Pos, entry.Key)
		*m, errs = append(*m, PatternEntry[T]{pattern, entry.V}), append(errs, err)
	}
	return errors.Join(errs...)
}

// sampled reports whether a call counts towards latency. One that timed out
// does. One that was never sent, or that a dying server or a fixture turned
// away at once, would make the figures look better than they are.
func (j *judge) sampled(c *call) bool {
	warmup := c.Step > 0 && c.Step <= j.plan.Warmup*len(j.plan.Steps)
	return c.RequestID != "" && c.Outcome != trace.Miss && !warmup && (c.Outcome != trace.Unavailable || c.Latency() > 0)
}

// A scope chooses the calls of a limit, and the servers that they go to. The zero value chooses all.
type scope struct {
	call   func(*call) bool
	server func(string) bool
}

func (j *judge) percentile(subject string, pos diag.Pos, rank int, most time.Duration, of scope) {
	v := j.check(subject, pos, "≤ "+duration(most))
	v.about = of.server
	var samples []*call
	for _, c := range j.calls {
		if j.sampled(c) && (of.call == nil || of.call(c)) {
			samples = append(samples, c)
		}
	}
	if len(samples) == 0 {
		v.lacks("no such call reached a server").hint("add a step that makes the call")
		return
	}
	slices.SortStableFunc(samples, func(a, b *call) int { return cmp.Compare(a.Latency(), b.Latency()) })
	got, slowest := ordered.Percentile(samples, rank).Latency(), samples[len(samples)-1]
	if got <= most && !slices.ContainsFunc(samples, (*call).answered) {
		v.lacks("no such call was answered: %s ended as %s", slowest.Name(), slowest.Outcome)
		return
	}
	v.decide(got <= most, "%s over %s", durationBeside(got, most), words.Count(len(samples), "call")).
		hint("the slowest was %s, %s after %s", slowest.Name(), slowest.Outcome, duration(slowest.Latency()))
}

func percentileOfAll(rank int) func(*judge, time.Duration) {
	return func(j *judge, most time.Duration) {
		j.percentile("", j.limit.pos, rank, most, scope{})
	}
}

func (j *judge) percentiles(subject string, p percentiles, of scope) {
	for _, l := range []struct {
		name  string
		rank  int
		limit doc.At[time.Duration]
	}{{"p50", 50, p.P50}, {"p95", 95, p.P95}, {"p99", 99, p.P99}, {"max", 100, p.Max}} {
		if l.limit.Set() {
			j.percentile(subject+" "+l.name, l.limit.Pos, l.rank, l.limit.V, of)
		}
	}
}

func latencyByServer(j *judge, limits doc.Map[serverLatency]) {
	for _, l := range limits {
		j.percentiles(l.Key, l.V.percentiles, scope{func(c *call) bool { return c.Server == l.Key }, only(l.Key)})
		if most := l.V.Startup; most.Set() {
			j.judgeStartup(j.check(l.Key+" startup", most.Pos, "≤ "+duration(most.V)), most.V, []string{l.Key})
		}
	}
}

func latencyByTool(j *judge, limits ByPattern[percentiles]) {
	for _, l := range limits {
		j.percentiles(l.Pattern.String(), l.V, scope{func(c *call) bool {
			return c.Method == trace.CallTool && l.Pattern.Match(c.Server, c.Target)
		}, l.Pattern.Reaches})
	}
}

func startup(j *judge, most time.Duration) {
	j.judgeStartup(j.check("", j.limit.pos, "≤ "+duration(most)), most, j.servers())
}

func (j *judge) judgeStartup(v *verdict, most time.Duration, servers []string) {
	v.about = func(server string) bool { return slices.Contains(servers, server) }
	v.lacks("no server was started")
	slowest := time.Duration(-1)
	for _, server := range servers {
		took, ok := j.startupOf(server)
		if !ok {
			v.fail("%s", j.startFailure(server))
			return
		}
		if took > slowest {
			slowest = took
			v.decide(took <= most, "%s (%s)", durationBeside(took, most), server)
		}
	}
	if v.Passed {
		j.didAnything(v)
	}
}

// startupOf returns the time from a server's first start until it was ready.
func (s *indexedTrace) startupOf(server string) (time.Duration, bool) {
	starting, started := s.first(trace.Starting, server)
	ready, wasReady := s.first(trace.Ready, server)
	if !started || !wasReady {
		return 0, false
	}
	return ready.At - starting.At, true
}
