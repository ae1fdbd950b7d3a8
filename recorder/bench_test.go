package recorder

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func BenchmarkSaveScenario(b *testing.B) {
	s, script := newStore(b), newScript(trace.Run)
	for range 10 {
		script.call("search", `{"query":"holiday"}`, text("25 days a year"))
		for _, e := range script.Events[len(script.Events)-3:][:2] {
			script.add(e).add(e)
		}
		script.add(trace.Event{Note: &trace.Note{Kind: trace.Asked, Server: "docs", Tool: "search"}})
	}
	r, err := redact.New(redact.Rules{}, nil)
	require.NoError(b, err)
	for b.Loop() {
		save(b, s, script, Options{Redactor: r})
	}
}

func BenchmarkRecordSmallCall(b *testing.B) { benchmarkRecord(b, 100) }

func BenchmarkRecordLargeResult(b *testing.B) { benchmarkRecord(b, 1<<20) }

func benchmarkRecord(b *testing.B, size int) {
	script := newScript(trace.Recorded).call("echo", `{"text":"a line of some length"}`, text(strings.Repeat("lorem ip. ", size/10)))
	r := begin(b, newStore(b), script, Options{})
	b.ResetTimer()
	for range b.N {
		r.Write(script.Events[3])
		r.Write(script.Events[4])
	}
	require.NoError(b, r.Close())
}
