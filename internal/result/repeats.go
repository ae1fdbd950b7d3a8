package result

import (
	"fmt"
	"math"
	"slices"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Repeats measures the calls of a scenario that runs its steps many times.
type Repeats struct {
	Calls int `json:"calls"`
	// PerSecond counts those that were answered, from the first call's start to the
	// last one's end. It is zero if no time passed.
	PerSecond float64 `json:"calls_per_second"`
	P50       Millis  `json:"p50_ms"`
	P95       Millis  `json:"p95_ms"`
	P99       Millis  `json:"p99_ms"`
	Max       Millis  `json:"max_ms"`
}

// MeasureRepeats returns nil if no call counts towards latency.
func MeasureRepeats(steps []Step) *Repeats {
	var latencies []Millis
	first, last, answered := Millis(math.Inf(1)), Millis(0), 0
	for _, step := range steps {
		if !step.Sampled {
			continue
		}
		latencies, first, last = append(latencies, step.Latency), min(first, step.Start), max(last, step.Start+step.Latency)
		if step.Outcome != trace.Timeout && step.Outcome != trace.Unavailable {
			answered++
		}
	}
	if latencies == nil {
		return nil
	}
	slices.Sort(latencies)
	rank := func(n int) Millis { return ordered.Percentile(latencies, n) }
	r := &Repeats{Calls: len(latencies), P50: rank(50), P95: rank(95), P99: rank(99), Max: rank(100)}
	if last > first {
		r.PerSecond = math.Round(100_000*float64(answered)/float64(last-first)) / 100
	}
	return r
}

func (r *Repeats) String() string {
	rate := fmt.Sprintf(", %.3g calls a second", r.PerSecond)
	if r.PerSecond >= 100 {
		rate = ", " + words.Commas(int(r.PerSecond)) + " calls a second"
	} else if r.PerSecond == 0 {
		rate = ""
	}
	return fmt.Sprintf("%s%s; p50 %v, p95 %v, p99 %v, max %v", words.Count(r.Calls, "call"), rate, r.P50, r.P95, r.P99, r.Max)
}
