package score

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/words"
)

// What it takes for a slowdown on the real clock to be more than noise.
const (
	minSamples = 8
	noiseFloor = time.Millisecond
	// zCritical is the one-sided 1% point of the normal distribution.
	zCritical = 2.326
)

// A Percent is a share written as 20%.
type Percent float64

// UnmarshalNode implements doc.Unmarshaler.
func (p *Percent) UnmarshalNode(n *doc.Node) error {
	digits, marked := strings.CutSuffix(n.Text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	*p = Percent(value)
	if err != nil || !marked || !(value >= 0) {
		return n.Pos.Errorf("expected a percentage, found %q", n.Text).Hintf("write it as 20%%")
	}
	return nil
}

func regression(j *judge, allowed Percent) {
	expected := fmt.Sprintf("≤ %g%% slower", allowed)
	switch {
	case j.Baseline == nil:
		j.check("", j.limit.pos, expected).lacks("no baseline holds this scenario").
			hint("save one with run --json > FILE, and pass it with --baseline FILE")
		return
	case (j.Baseline.Clock == "simulated") != j.Trace.Simulated:
		j.check("", j.limit.pos, expected).lacks("the baseline ran on the %s clock", j.Baseline.Clock)
		return
	}
	before, after := map[string][]time.Duration{}, map[string][]time.Duration{}
	for _, step := range j.Baseline.Steps {
		if step.Sampled {
			before[step.Tool] = append(before[step.Tool], step.Latency.Duration())
		}
	}
	answered := map[string]bool{}
	for _, c := range j.calls {
		if name := j.Redactor.Text(c.Name()); j.sampled(c) {
			after[name] = append(after[name], c.Latency().Round(time.Microsecond))
			answered[name] = answered[name] || c.answered()
		}
	}
	if len(after) == 0 {
		j.check("", j.limit.pos, expected).lacks("no call reached a server")
	}
	for _, tool := range slices.Sorted(maps.Keys(after)) {
		v := j.check(tool, j.limit.pos, expected)
		j.judgeRegression(v, before[tool], after[tool], allowed)
		if v.Passed && !answered[tool] {
			v.lacks("no call of it was answered")
		}
	}
}

func (j *judge) judgeRegression(v *verdict, before, after []time.Duration, allowed Percent) {
	switch n := min(len(before), len(after)); {
	case n == 0:
		v.lacks("the baseline has no call of this tool").hint("save a new baseline")
		return
	case n < minSamples && !j.Trace.Simulated:
		v.lacks("%s cannot tell a slowdown from noise", words.Count(n, "sample")).
			hint("both runs need repeat: {times: %d} or more", minSamples)
		return
	}
	slices.Sort(before)
	slices.Sort(after)
	limits := make([]time.Duration, len(before))
	for i, d := range before {
		limits[i] = time.Duration(float64(d) * float64(1+allowed/100))
	}
	was, is := ordered.Percentile(before, 50), ordered.Percentile(after, 50)
	slower := is > ordered.Percentile(limits, 50) && (j.Trace.Simulated || is-was > noiseFloor && rankedHigher(after, limits))
	v.decide(!slower, "median %s, was %s (%d and %d samples)", duration(is), duration(was), len(after), len(before))
}

// rankedHigher is the Mann-Whitney test that a's values lie above the sorted b's.
func rankedHigher(a, b []time.Duration) bool {
	u := 0
	for _, d := range a {
		u += sort.Search(len(b), func(i int) bool { return b[i] >= d })
	}
	n, m := float64(len(a)), float64(len(b))
	return (float64(u)-n*m/2)/math.Sqrt(n*m*(n+m+1)/12) > zCritical
}
