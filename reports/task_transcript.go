package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// withTranscripts returns the trials that have one, the failed before the inconclusive.
func withTranscripts(s *result.Scenario) []result.Trial {
	if s.Task == nil {
		return nil
	}
	trials := slices.DeleteFunc(slices.Clone(s.Task.Runs), func(t result.Trial) bool { return len(t.Transcript) == 0 })
	slices.SortStableFunc(trials, func(a, b result.Trial) int { return strings.Compare(a.Verdict, b.Verdict) })
	return trials
}

// transcripts opens the first trial that did not pass or, if verbose, all of them.
func (c scorecard) transcripts(s *result.Scenario) {
	trials, left := withTranscripts(s), 0
	if !c.verbose {
		trials, left = ordered.Head(trials, 1)
	}
	for _, t := range trials {
		c.Line()
		session := ""
		if t.Session != 0 {
			session = " · session " + words.SessionID(t.Session)
		}
		c.Line(term.Bold.Sprintf("Trial %d", t.Number), " ", term.Bad.Of(t.Verdict), term.Dim.Of(session))
		c.Indented(func() {
			for _, u := range t.Transcript {
				c.utterance(u)
			}
			c.Paragraph(term.Bad.Sprintf("%-12s", "verdict"), t.Reason)
		})
	}
	c.more(left, "transcript")
}

func (c scorecard) utterance(u result.Utterance) {
	tone, text := term.Warn, u.Text
	switch u.Who {
	case "person", "model":
		tone = term.Accent
	case "call", "ok":
		tone = term.Dim
	}
	if !c.verbose && tone != term.Accent {
		text = words.Shorten(text, longestValue)
	}
	c.Paragraph(tone.Sprintf("%-12s", u.Who), text)
}

func (c scorecard) tasks(run *result.Run) {
	for _, t := range taskTables(run) {
		var headings []string
		var figures []int
		for i, heading := range t.Headings {
			name, isFigure := strings.CutSuffix(heading, ">")
			headings = append(headings, strings.ToUpper(name))
			if isFigure {
				figures = append(figures, i)
			}
		}
		c.WrappedLine(term.Bold.Of(t.Title))
		tb := c.Table(headings...).Right(figures...).Wrap(0)
		rows, left := ordered.Head(t.Rows, c.most)
		for _, row := range rows {
			cells := make([]any, len(row))
			for i, text := range row {
				cells[i] = words.Shorten(text, longestValue)
			}
			tb.Row(cells...)
		}
		tb.Draw()
		c.more(left, "task")
		c.Line()
	}
}

// taskText gives a task's figures, and its first transcript, as plain lines.
func taskText(s *result.Scenario) (lines []string) {
	if s.Task == nil {
		return nil
	}
	t := s.Task
	lines = append(lines, fmt.Sprintf("trials: %v passed (95%% interval %s), %d inconclusive; tokens: %d in, %d out; forbidden calls: %s",
		t.Tally, interval(t), t.Inconclusive, t.InputTokens, t.OutputTokens, forbidden(t.Spent)))
	trials, _ := ordered.Head(withTranscripts(s), 1)
	for _, trial := range trials {
		lines = append(lines, fmt.Sprintf("trial %d, %s:", trial.Number, trial.Verdict))
		for _, u := range trial.Transcript {
			lines = append(lines, "  "+u.Who+": "+strings.ReplaceAll(u.Text, "\n", "\n    "))
		}
	}
	return lines
}
