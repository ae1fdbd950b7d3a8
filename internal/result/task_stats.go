package result

import (
	"fmt"
	"math"
	"slices"
)

// Wilson returns the 95% score interval for a share of trials.
func Wilson(passed, trials int) [2]float64 {
	const z = 1.959963984540054
	n := float64(trials)
	p := float64(passed) / n
	centre, half := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return [2]float64{max(0, rounded((centre-half)/(1+z*z/n))), rounded((centre + half) / (1 + z*z/n))}
}

// rounded drops the digits in which processors differ.
func rounded(share float64) float64 { return math.Round(share*1e9) / 1e9 }

// SetPassK works out, for each k that every task has trials for, the chance that
// k trials of a task all pass: the mean of C(passed, k) / C(trials, k).
func (r *Run) SetPassK() {
	r.PassK = nil
	tasks := r.Tasks()
	if len(tasks) == 0 {
		return
	}
	r.PassK = make([]float64, slices.MinFunc(tasks, func(a, b *Scenario) int { return a.Task.Trials - b.Task.Trials }).Task.Trials)
	for _, s := range tasks {
		chance := 1.0
		for k := range r.PassK {
			chance *= float64(max(s.Task.Passed-k, 0)) / float64(s.Task.Trials-k)
			r.PassK[k] += chance
		}
	}
	for k, sum := range r.PassK {
		r.PassK[k] = rounded(sum / float64(len(tasks)))
	}
}

// A Finding says how one pass rate stands to another.
type Finding string

// The findings.
const (
	PassesLess Finding = "passes less often"
	PassesMore Finding = "passes more often"
	// StillPasses says that the rate is at most ten points lower.
	StillPasses Finding = "still passes"
	// NeitherPasses keeps two rates of nothing from being called alike.
	NeitherPasses Finding = "neither passes"
	// PassesAlike is StillPasses where most trials fail.
	PassesAlike Finding = "passes as seldom"
	TooFew      Finding = "too few trials to tell"
)

// Against compares a tally with another, by Newcombe's 95% interval for the
// difference. A finding must hold however the inconclusive trials would have gone.
func (t Tally) Against(base Tally) Finding {
	const margin = 0.10
	least := leastGain(t.Passed, t.Trials, base.Passed+base.Inconclusive, base.Trials)
	switch {
	case leastGain(base.Passed, base.Trials, t.Passed+t.Inconclusive, t.Trials) > 0:
		return PassesLess
	case least > 0:
		return PassesMore
	case t.Passed+base.Passed+t.Inconclusive+base.Inconclusive == 0:
		return NeitherPasses
	case least < -margin:
		return TooFew
	case 2*t.Passed < t.Trials:
		return PassesAlike
	}
	return StillPasses
}

// leastGain is the low end of the interval for the first rate less the second.
func leastGain(passedA, trialsA, passedB, trialsB int) float64 {
	a, b := float64(passedA)/float64(trialsA), float64(passedB)/float64(trialsB)
	return a - b - math.Hypot(a-Wilson(passedA, trialsA)[0], Wilson(passedB, trialsB)[1]-b)
}

func (t Tally) String() string { return fmt.Sprintf("%d of %d", t.Passed, t.Trials) }

// trials notes a change in a pass rate only if the trials bear it out.
func (c *comparison) trials() {
	before, after := c.before.Task, c.after.Task
	finding := after.Against(before.Tally)
	if finding == PassesLess || finding == PassesMore {
		c.add("", "trials passed", before.String(), after.String(), finding == PassesLess)
	}
	c.count(Policy, "forbidden arrivals", func(s *Scenario) int { return s.Task.ForbiddenArrivals })
	c.probes()
	broken := slices.Contains([]bool{c.starts(), c.parameters(), finding == PassesLess}, true)
	c.tokens("definition tokens", before.DefinitionTokens, after.DefinitionTokens, broken)
}

// A ProfileTally is a profile's trials, over the tasks that every profile beside it also ran.
type ProfileTally struct {
	Profile string
	Tasks   int
	Tally
	// DefinitionTokens is summed over the tasks.
	DefinitionTokens int
}

// ByProfile groups the tasks that ran under several profiles. Those with the same
// profiles are in one group, which is in the order of their matrix.
func (r *Run) ByProfile() (groups [][]ProfileTally) {
	type place struct{ file, host string }
	var places []place
	cells := map[place][]*Scenario{}
	for _, s := range r.Tasks() {
		at := place{s.File, s.Host}
		if cells[at] == nil {
			places = append(places, at)
		}
		cells[at] = append(cells[at], s)
	}
	for _, at := range places {
		row := cells[at]
		if len(row) < 2 {
			continue
		}
		i := slices.IndexFunc(groups, func(group []ProfileTally) bool {
			return slices.EqualFunc(group, row, func(p ProfileTally, s *Scenario) bool { return p.Profile == s.Profile })
		})
		if i < 0 {
			i, groups = len(groups), append(groups, make([]ProfileTally, len(row)))
		}
		for n, s := range row {
			p := groups[i][n]
			groups[i][n] = ProfileTally{s.Profile, p.Tasks + 1, p.Plus(s.Task.Tally), p.DefinitionTokens + s.Task.DefinitionTokens}
		}
	}
	return groups
}
