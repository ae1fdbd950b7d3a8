package main

import (
	"fmt"
	"strings"
)

// A row compares one of our figures with a floor's, a peer's or a limit.
type row struct {
	work string
	unit unit
	ours float64
	// against names what gave the figure theirs.
	against string
	theirs  float64
	// atMost or atLeast bounds ours ÷ theirs. A row with neither only informs.
	atMost, atLeast float64
}

// A unit formats a figure.
type unit func(float64) string

func seconds(s float64) string {
	switch {
	case s < 1e-3:
		return fmt.Sprintf("%.1f µs", s*1e6)
	case s < 1:
		return fmt.Sprintf("%.1f ms", s*1e3)
	}
	return fmt.Sprintf("%.2f s", s)
}

func perSecond(n float64) string { return fmt.Sprintf("%.0f/s", n) }

func mebibytes(bytes float64) string { return fmt.Sprintf("%.0f MiB", bytes/(1<<20)) }

// met is false for a figure of zero: nothing was measured.
func (r row) met() bool {
	ratio := r.ours / r.theirs
	return r.ours > 0 && r.theirs > 0 && ratio >= r.atLeast && (r.atMost == 0 || ratio <= r.atMost)
}

func (r row) String() string {
	target, verdict := "", ""
	switch {
	case r.atMost > 0:
		target, verdict = fmt.Sprintf("at most %.3g×", r.atMost), "met"
	case r.atLeast > 0:
		target, verdict = fmt.Sprintf("at least %.3g×", r.atLeast), "met"
	}
	if !r.met() {
		verdict = "MISSED"
	}
	return strings.Join([]string{
		r.work, r.unit(r.ours), r.against + " " + r.unit(r.theirs), fmt.Sprintf("%.2f×", r.ours/r.theirs), target, verdict,
	}, "\t")
}
