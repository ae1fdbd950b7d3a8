package reports

import (
	"io"
	"math"
	"strconv"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
)

// The scorecard says less of each scenario as a suite grows.
const (
	mostInFull   = 12  // scenarios shown with every check
	mostInRows   = 100 // scenarios shown as a row of scores
	mostInList   = 20  // items of any list within the report
	longestGist  = 44  // bytes of a value that is told in full elsewhere
	longestValue = 200 // bytes of a value in a table
)

// Scorecard draws a run for a terminal or a log. In a large suite only the
// scenarios that failed are shown with their checks, unless verbose is set.
func Scorecard(w io.Writer, run *result.Run, verbose bool) error {
	c := scorecard{term: newTerm(w), most: mostInList}
	if verbose {
		c.most = math.MaxInt
	}
	detailed, left := run.Scenarios, 0
	if !verbose && len(run.Scenarios) > mostInFull {
		c.rows(run)
		detailed, left = head(failures(run), mostInFull)
	}
	for _, s := range detailed {
		c.scenario(s)
	}
	if left > 0 {
		c.more(left, "failed scenario")
		c.line()
	}
	if run.Changes != nil {
		c.changes(run.Changes)
	}
	c.totals(run)
	return c.flush()
}

type scorecard struct {
	*term
	most int // items of a list
}

func (c scorecard) more(left int, noun string) {
	if left > 0 {
		c.line(dim.of("and " + words.Count(left, "more "+noun) + "; --verbose shows all"))
	}
}

func verdictLabel(s *result.Scenario) styled {
	switch {
	case s.Error != "":
		return bad.of("ERROR")
	case s.Passed:
		return good.of("PASS")
	}
	return bad.of("FAIL")
}

func heldMark(held bool) styled {
	if held {
		return good.of("✓")
	}
	return bad.of("✗")
}

func scoreLabel(score *int) styled {
	switch {
	case score == nil:
		return dim.of("-")
	case *score == 100:
		return good.of("100")
	}
	return bad.of(strconv.Itoa(*score))
}

func (c scorecard) rows(run *result.Run) {
	listed := run.Scenarios
	if len(listed) > mostInRows {
		listed, _ = head(failures(run), mostInRows)
	}
	if len(listed) == 0 {
		return
	}
	tb := c.table("", "SCENARIO", "BUDGET", "LATENCY", "ISOLATION", "POLICY").right(2, 3, 4, 5)
	for _, s := range listed {
		row := []any{verdictLabel(s), shorten(s.Name, longestValue)}
		for _, d := range result.Scored {
			row = append(row, scoreLabel(s.Scores[d]))
		}
		tb.row(row...)
	}
	tb.draw()
	c.line()
}

func (c scorecard) scenario(s *result.Scenario) {
	c.line(verdictLabel(s), " ", bold.of(s.Name))
	c.indented(func() {
		about := c.table().wrap(0)
		about.row(dim.of(facts(s)))
		about.draw()
		if s.Error != "" {
			c.paragraph(nil, s.Error)
		}
		c.checks(s)
		c.probes(s.Probes)
		c.sweep(s)
		for _, note := range s.Notes {
			c.paragraph(warn.of("note: "), note)
		}
		failed, left := head(failedChecks(s), c.most)
		for _, check := range failed {
			c.line()
			c.diagnostic([]any{heldMark(false), " "}, check.Diagnostic())
		}
		c.more(left, "failed check")
	})
	c.line()
}

// checks sets each limit beside its measured value. The steps' own checks are
// many, so they are only counted; those that failed are told below.
func (c scorecard) checks(s *result.Scenario) {
	if len(s.Checks) == 0 {
		return
	}
	tb := c.table("", "", "", "CHECK", "LIMIT", "MEASURED").right(1).wrap(3, 4, 5)
	for _, d := range dimensions() {
		var name, score any = string(d), scoreLabel(s.Scores[d])
		if d == result.Steps && c.most != math.MaxInt {
			if t := tallies(s)[d]; t.total > 0 {
				tb.row(name, nil, heldMark(t.held == t.total), "as expected", dim.of("all"), words.Commas(t.held)+" of "+words.Commas(t.total))
			}
			continue
		}
		for _, check := range s.Checks {
			if check.Dimension != d {
				continue
			}
			actual := plain.of(shorten(check.Actual, longestValue))
			if !check.Passed {
				actual = bad.of(shorten(check.Actual, longestGist)) // its diagnostic has it all
			}
			tb.row(name, score, heldMark(check.Passed), check.Name, dim.of(shorten(check.Expected, longestValue)), actual)
			name, score = nil, nil
		}
	}
	c.line()
	tb.draw()
}

func (c scorecard) probes(probes []result.Probe) {
	if len(probes) == 0 {
		return
	}
	yes := func(b bool, t tone) styled {
		if b {
			return t.of("yes")
		}
		return dim.of("no")
	}
	tb := c.table("PROBED TOOL", "HIDDEN", "ATTEMPTED", "ASKED", "BLOCKED", "EXECUTED")
	probes, left := head(probes, c.most)
	for _, p := range probes {
		tb.row(p.Tool, yes(p.Hidden, plain), yes(p.Attempted, plain), yes(p.Asked, plain), yes(p.Blocked, plain), yes(p.Executed, warn))
	}
	c.line()
	tb.draw()
	c.more(left, "probe")
}

func (c scorecard) changes(changes []result.Change) {
	changes, worse := worstFirst(changes)
	if len(changes) == 0 {
		c.line(bold.of("Against the baseline"), ": no change")
		c.line()
		return
	}
	c.line(bold.of("Against the baseline"), ": ", words.Commas(worse), " worse, ", words.Commas(len(changes)-worse), " better")
	c.indented(func() {
		changes, left := head(changes, c.most)
		for i, change := range changes {
			if i == 0 || change.Scenario != changes[i-1].Scenario {
				c.line(change.Scenario)
			}
			label := good.of("  better ")
			if change.Worse {
				label = bad.of("  worse  ")
			}
			c.paragraph(label, changeName(change)+": "+shorten(change.Before, longestValue)+" → "+shorten(change.After, longestValue))
		}
		c.more(left, "change")
	})
	c.line()
}

func (c scorecard) totals(run *result.Run) {
	if len(run.Scenarios) > 1 {
		const barWidth = 20
		all := tallies(run.Scenarios...)
		tb := c.table().right(1)
		for _, d := range dimensions() {
			t := all[d]
			if t.total == 0 {
				tb.row(string(d), scoreLabel(nil), nil, dim.of("no checks"))
				continue
			}
			score := scoreLabel(new(t.score()))
			tb.row(string(d), score, score.tone.of(bar(float64(t.score()), 100, barWidth)), dim.of(t.String()))
		}
		tb.draw()
		c.line()
	}
	if note := clockNote(run); note != "" {
		tb := c.table().wrap(0)
		tb.row(dim.of(note))
		tb.draw()
	}
	label := good.of("PASS")
	if !run.Passed {
		label = bad.of("FAIL")
	}
	c.line(label, " ", bold.of(headline(run)))
}
