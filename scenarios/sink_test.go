package scenarios_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
)

func TestASinkGetsEachEventWhileItsSessionRuns(t *testing.T) {
	write(t, steps(search, list, list))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls []string
	var ended []scenarios.Session
	_, err := scenarios.Run(ctx, scenarios.Options{OpenSink: func(s scenarios.Session, _ *scenarios.Redactor) scenarios.Sink {
		assert.Equal(t, []any{"test", trace.Run, true}, []any{s.Name, s.Origin, s.Simulated})
		return scenarios.Sink{
			Write: func(e scenarios.Event) {
				assert.Empty(t, ended)
				if e.Call != nil {
					calls = append(calls, e.Call.Name())
					cancel() // which can stop the later steps only if they are still to come
				}
			},
			Close: func(s scenarios.Session) int64 {
				ended = append(ended, s)
				return 0
			},
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []string{"mcp.docs.search"}, calls)
	require.Len(t, ended, 1)
	assert.Equal(t, []string{"100ms", "context canceled"}, []string{ended[0].Duration.String(), ended[0].Incomplete})
}

func TestOnlyAScenariosOwnSessionGoesToASink(t *testing.T) {
	var story []any
	s := runAll(t, scenarios.Options{
		Sweep:    true,
		Started:  func(total int) { story = append(story, total) },
		Finished: func(name string, passed bool) { story = append(story, name, passed) },
		OpenSink: func(scenarios.Session, *scenarios.Redactor) scenarios.Sink {
			story = append(story, "sink")
			return scenarios.Sink{Close: func(scenarios.Session) int64 { return 42 }}
		},
	}, steps(search, list), expect("policy", "asked_first: [mcp.tracker.close]")).Scenarios[0]
	assert.Equal(t, []any{1, "sink", "test", true}, story)
	assert.Equal(t, int64(42), s.Session)
}

func TestWhatASinkGotScoresAsTheRunDid(t *testing.T) {
	lines := []string{crash, steps(lost, list, "{wait: 1s}", search), "expect: {budget: {total: 900}, isolation: {unaffected: [tracker], recovers_within: 2s}}"}
	kept := &trace.Trace{}
	ran := runAll(t, scenarios.Options{OpenSink: keepIn(kept)}, lines...).Scenarios[0]
	stored := runAll(t, scenarios.Options{Traces: []*trace.Trace{kept}}, lines...).Scenarios[0]
	require.Len(t, stored.Checks, 3)
	assert.Subset(t, ran.Checks, stored.Checks)
	for i := range ran.Steps {
		ran.Steps[i].Number = 0 // no step is judged in a stored session
	}
	assert.Equal(t, ran.Steps, stored.Steps)
}
