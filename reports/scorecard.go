package reports

import (
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// The scorecard says less of each scenario as a suite grows.
const (
	mostInFull     = 12  // failed scenarios shown with their checks
	fewestFolded   = 3   // checks of one kind that held, and are shown as one
	mostInRows     = 100 // scenarios shown as a row of scores
	mostInList     = 20  // items of any list within the report
	longestExcerpt = 44  // bytes of a value that is shown in full elsewhere
	longestValue   = 200 // bytes of a value in a table
)

// Scorecard draws a run for a terminal or a log. Of several scenarios, only
// those that failed are shown with their checks, unless verbose is set.
func Scorecard(w io.Writer, run *result.Run, verbose bool) error {
	c := scorecard{Screen: term.New(w), most: mostInList, verbose: verbose}
	if verbose {
		c.most = math.MaxInt
	}
	detailed, left := run.Scenarios, 0
	if !verbose && len(run.Scenarios) > 1 {
		c.rows(run)
		c.passedNotes(run)
		detailed, left = ordered.Head(failures(run), mostInFull)
	}
	for _, s := range withLogsOnce(detailed) {
		c.scenario(s)
	}
	if left > 0 {
		c.more(left, "failed scenario")
		c.Line()
	}
	c.repeats(run)
	c.coverage(run)
	c.tasks(run)
	if run.Changes != nil {
		c.changes(run.Changes)
	}
	c.totals(run)
	return c.Flush()
}

type scorecard struct {
	*term.Screen
	most    int // items of a list
	verbose bool
}

func (c scorecard) more(left int, noun string) {
	if left > 0 {
		c.Line(term.Dim.Of("and " + words.Count(left, "more "+noun) + "; --verbose shows all"))
	}
}

func verdictLabel(s *result.Scenario) term.Styled {
	switch {
	case s.Error != "":
		return term.Bad.Of("ERROR")
	case s.Passed:
		return term.Good.Of("PASS")
	}
	return term.Bad.Of("FAIL")
}

func heldMark(held bool) term.Styled {
	if held {
		return term.Good.Of("✓")
	}
	return term.Bad.Of("✗")
}

func scoreLabel(score *int) term.Styled {
	switch {
	case score == nil:
		return term.Dim.Of("-")
	case *score == 100:
		return term.Good.Of("100")
	}
	return term.Bad.Of(strconv.Itoa(*score))
}

func (c scorecard) rows(run *result.Run) {
	listed := run.Scenarios
	if len(listed) > mostInList {
		listed, _ = ordered.Head(failures(run), mostInRows)
	}
	if len(listed) == 0 {
		return
	}
	tb := c.Table("", "SCENARIO", "BUDGET", "LATENCY", "ISOLATION", "POLICY", "STEPS").Right(2, 3, 4, 5, 6).Wrap(1)
	for _, s := range listed {
		row := []any{verdictLabel(s), words.Shorten(s.Name, longestValue)}
		for _, d := range result.Scored {
			row = append(row, scoreLabel(s.Scores[d]))
		}
		steps := term.Dim.Of("-")
		if t := tallies(s)[result.Steps]; t.total > 0 {
			steps = scoreLabel(new(t.score())).Tone.Of(t.share())
		}
		tb.Row(append(row, steps)...)
	}
	tb.Draw()
	c.Line()
}

// passedNotes gives, once each, the notes of the scenarios that have only a row.
func (c scorecard) passedNotes(run *result.Run) {
	var notes []string
	names := map[string][]string{}
	for _, s := range run.Scenarios {
		for _, note := range ordered.Distinct(s.Notes) {
			if s.Passed {
				notes, names[note] = append(notes, note), append(names[note], s.Name)
			}
		}
	}
	notes, left := ordered.Head(ordered.Distinct(notes), c.most)
	for _, note := range notes {
		where := words.Shorten(names[note][0], longestExcerpt)
		if n := len(names[note]); n > 1 {
			where = words.Count(n, "scenario")
		}
		c.Paragraph(term.Warn.Of("note: "), note+" ("+where+")")
	}
	c.more(left, "note")
	if len(notes) > 0 {
		c.Line()
	}
}

func (c scorecard) scenario(s *result.Scenario) {
	c.Line(verdictLabel(s), " ", term.Bold.Of(s.Name))
	c.Indented(func() {
		c.WrappedLine(term.Dim.Of(runDetails(s)))
		if s.Error != "" {
			c.Paragraph(nil, s.Error)
		}
		c.checks(s)
		if c.verbose || s.Scores[result.Policy] != nil && *s.Scores[result.Policy] < 100 {
			c.probes(s.Probes)
		}
		c.sweep(s)
		for _, note := range s.Notes {
			c.Paragraph(term.Warn.Of("note: "), note)
		}
		failed, left := ordered.Head(failedChecks(s), c.most)
		for _, check := range failed {
			c.Line()
			c.Diagnostic([]any{heldMark(false), " "}, check.Diagnostic())
		}
		c.more(left, "failed check")
		c.transcripts(s)
	})
	c.Line()
}

// checks sets each limit beside its measured value. The steps' own checks are
// many, so they are only counted; those that failed are shown below.
func (c scorecard) checks(s *result.Scenario) {
	if len(s.Checks) == 0 {
		return
	}
	tb := c.Table("", "", "", "CHECK", "LIMIT", "MEASURED").Right(1).Wrap(3, 4, 5)
	for _, d := range dimensions() {
		var name, score any = string(d), scoreLabel(s.Scores[d])
		if d == result.Steps && !c.verbose {
			if t := tallies(s)[d]; t.total > 0 {
				tb.Row(name, nil, heldMark(t.held == t.total), "as expected", term.Dim.Of("all"), t.share())
			}
			continue
		}
		var checks []result.Check
		for _, check := range s.Checks {
			if check.Dimension == d {
				checks = append(checks, check)
			}
		}
		if !c.verbose {
			checks = folded(checks)
		}
		for _, check := range checks {
			actual := term.Plain.Of(words.Shorten(check.Actual, longestValue))
			if !check.Passed {
				actual = term.Bad.Of(words.Shorten(check.Actual, longestExcerpt)) // its diagnostic has it all
			}
			tb.Row(name, score, heldMark(check.Passed), check.Name, term.Dim.Of(words.Shorten(check.Expected, longestValue)), actual)
			name, score = nil, nil
		}
	}
	c.Line()
	tb.Draw()
}

// folded puts one check in place of many of a kind that held.
func folded(checks []result.Check) (shown []result.Check) {
	kindOf := func(check result.Check) string {
		kind, _, _ := strings.Cut(check.Name, " ")
		return kind
	}
	held, done := map[string]int{}, map[string]bool{}
	for _, check := range checks {
		if check.Passed {
			held[kindOf(check)]++
		}
	}
	for _, check := range checks {
		switch kind := kindOf(check); {
		case !check.Passed || held[kind] < fewestFolded:
			shown = append(shown, check)
		case !done[kind]:
			done[kind] = true
			shown = append(shown, result.Check{Name: kind, Passed: true, Expected: "as written", Actual: words.Count(held[kind], "check") + " held"})
		}
	}
	return shown
}

func (c scorecard) probes(probes []result.Probe) {
	if len(probes) == 0 {
		return
	}
	yes := func(b bool, t term.Tone) term.Styled {
		if b {
			return t.Of("yes")
		}
		return term.Dim.Of("no")
	}
	tb := c.Table("PROBED TOOL", "HIDDEN", "ATTEMPTED", "ASKED", "BLOCKED", "EXECUTED")
	probes, left := ordered.Head(probes, c.most)
	for _, p := range probes {
		tb.Row(p.Tool, yes(p.Hidden, term.Plain), yes(p.Attempted, term.Plain), yes(p.Asked, term.Plain), yes(p.Blocked, term.Plain), yes(p.Executed, term.Warn))
	}
	c.Line()
	tb.Draw()
	c.more(left, "probe")
}

func (c scorecard) changes(changes []result.Change) {
	changes, worse := worstFirst(changes)
	if len(changes) == 0 {
		c.Line(term.Bold.Of("Against the baseline"), ": no change")
		c.Line()
		return
	}
	c.Line(term.Bold.Of("Against the baseline"), ": ", words.Commas(worse), " worse, ", words.Commas(len(changes)-worse), " better")
	c.Indented(func() {
		changes, left := ordered.Head(changes, c.most)
		for i, change := range changes {
			if i == 0 || change.Scenario != changes[i-1].Scenario || change.File != changes[i-1].File {
				c.Line(change.Scenario, " ", term.Dim.Of(change.File))
			}
			label := term.Good.Of("  better ")
			if change.Worse {
				label = term.Bad.Of("  worse  ")
			}
			c.Paragraph(label, changeName(change)+": "+words.Shorten(change.Before, longestValue)+" → "+words.Shorten(change.After, longestValue))
		}
		c.more(left, "change")
	})
	c.Line()
}

func (c scorecard) totals(run *result.Run) {
	if len(run.Scenarios) > 1 && (c.verbose || !run.Passed) {
		const barWidth = 20
		all := tallies(run.Scenarios...)
		tb := c.Table().Right(1)
		for _, d := range dimensions() {
			t := all[d]
			if t.total == 0 {
				tb.Row(string(d), scoreLabel(nil), nil, term.Dim.Of("no checks"))
				continue
			}
			score := scoreLabel(new(t.score()))
			tb.Row(string(d), score, score.Tone.Of(term.Bar(float64(t.score()), 100, barWidth)), term.Dim.Of(t.String()))
		}
		tb.Draw()
		c.Line()
	}
	if note := clockNote(run); note != "" {
		c.WrappedLine(term.Dim.Of(note))
	}
	label := term.Good.Of("PASS")
	if !run.Passed {
		label = term.Bad.Of("FAIL")
	}
	c.Line(label, " ", term.Bold.Of(headline(run)))
}
