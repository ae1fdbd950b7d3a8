package score

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestOnTheRealClockNoiseIsNoRegression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	samples := func(n int, typical time.Duration) (all []time.Duration) {
		for range n {
			all = append(all, time.Duration(float64(typical)*(0.5+random.ExpFloat64()/2)))
		}
		return all
	}
	j := &judge{Evidence: Evidence{Trace: &trace.Trace{}}}
	failed := func(n int, before, after time.Duration) (count int) {
		for range 200 {
			var v verdict
			j.judgeRegression(&v, samples(n, before), samples(n, after), 10)
			if !v.Passed {
				count++
			}
		}
		return count
	}
	const ms = time.Millisecond
	assert.LessOrEqual(t, failed(20, 50*ms, 50*ms), 1, "the same server")
	assert.Zero(t, failed(20, ms/10, ms/5), "less than the machine's own jitter")
	assert.GreaterOrEqual(t, failed(20, 50*ms, 150*ms), 199, "three times slower")
	assert.Equal(t, 200, failed(3, 50*ms, 50*ms), "too few samples to tell")
}
