package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
)

// GitHub refuses a comment of more than 65,536 characters. Each of the five
// parts that can grow stops at this many bytes.
const markdownTableSize = 12_000

// Markdown writes a summary of a run that fits a pull request comment: the
// scores, what failed, and what changed since the baseline.
func Markdown(w io.Writer, run *result.Run) error {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s mcpbench · %s\n\n", markdownMark(run.Passed), headline(run))
	all := tallies(run.Scenarios...)
	var rows [][]string
	for _, d := range dimensions() {
		if t := all[d]; t.total > 0 {
			rows = append(rows, []string{string(d), fmt.Sprint(t.score()), t.String()})
		} else {
			rows = append(rows, []string{string(d), "-", "no checks"})
		}
	}
	markdownTable(&b, "| Dimension | Score | |\n|---|--:|---|", rows, len(rows))

	markdownTasks(&b, run)

	rows = markdownFailures(run)
	if len(rows) > 0 {
		b.WriteString("#### What failed\n\n")
		markdownTable(&b, "| Scenario | Check | Measured | Limit | Hint |\n|---|---|---|---|---|", rows, mostInList)
		markdownDiffs(&b, run)
	}
	if run.Changes != nil {
		changes, worse := worstFirst(run.Changes)
		fmt.Fprintf(&b, "#### Against the baseline: %s worse, %s better\n\n", words.Commas(worse), words.Commas(len(changes)-worse))
		rows = nil
		for _, c := range changes {
			direction := "🟢 better"
			if c.Worse {
				direction = "🔴 worse"
			}
			rows = append(rows, []string{direction, markdownCell(c.Scenario), markdownCell(changeName(c)), markdownCell(c.Before), markdownCell(c.After)})
		}
		markdownTable(&b, "| | Scenario | What | Before | After |\n|---|---|---|---|---|", rows, mostInList)
	}

	markdownNotes(&b, run)

	rows = nil
	for _, s := range run.Scenarios {
		row := []string{markdownMark(s.Passed), markdownCell(s.Name)}
		for _, d := range result.Scored {
			row = append(row, scoreText(s, d))
		}
		steps := "-"
		if t := tallies(s)[result.Steps]; t.total > 0 {
			steps = t.share()
		}
		rows = append(rows, append(row, steps))
	}
	b.WriteString("<details><summary>Scores by scenario</summary>\n\n")
	markdownTable(&b, "| | Scenario | Budget | Latency | Isolation | Policy | Steps |\n|---|---|--:|--:|--:|--:|--:|", rows, mostInRows)
	fmt.Fprintf(&b, "</details>\n\n%s\n", clockNote(run))
	_, err := io.WriteString(w, b.String())
	return err
}

func markdownDiffs(b *strings.Builder, run *result.Run) {
	const longest = 4000
	end := b.Len() + markdownTableSize - longest
	for _, s := range failures(run) {
		for _, c := range failedChecks(s) {
			if c.Diff == "" || b.Len() > end {
				continue
			}
			diff, fence := words.Shorten(escape.Lines(c.Diff), longest), "```"
			for strings.Contains(diff, fence) {
				fence += "`"
			}
			fmt.Fprintf(b, "In %s, %s:\n\n%sdiff\n%s\n%[3]s\n\n", markdownCell(s.Name), markdownCell(c.Name), fence, diff)
		}
	}
}

func markdownNotes(b *strings.Builder, run *result.Run) {
	var rows [][]string
	for _, s := range run.Scenarios {
		for _, note := range s.Notes {
			rows = append(rows, []string{markdownCell(s.Name), markdownCell(note)})
		}
	}
	if len(rows) > 0 {
		b.WriteString("#### Notes\n\n")
		markdownTable(b, "| Scenario | Note |\n|---|---|", rows, mostInList)
	}
}

func markdownFailures(run *result.Run) [][]string {
	var rows [][]string
	for _, s := range failures(run) {
		name, before := markdownCell(s.Name), len(rows)
		if s.Error != "" {
			rows = append(rows, []string{name + "<br>" + markdownCell(s.File), "could not run", markdownCell(s.Error), "", ""})
		}
		for _, c := range failedChecks(s) {
			rows = append(rows, []string{
				name + "<br>" + markdownCell(c.String()), markdownCell(c.Diagnostic().Message), markdownCell(c.Actual), markdownCell(c.Expected), markdownCell(c.Hint),
			})
		}
		if len(rows) == before {
			rows = append(rows, []string{name + "<br>" + markdownCell(s.File), "failed", markdownCell(strings.Join(failedCells(s), "; ")), "", ""})
		}
	}
	return rows
}

func markdownMark(passed bool) string {
	if passed {
		return "✅"
	}
	return "❌"
}

func markdownTable(b *strings.Builder, header string, rows [][]string, most int) {
	if len(rows) == 0 {
		return
	}
	b.WriteString(header + "\n")
	end := b.Len() + markdownTableSize
	for i, row := range rows {
		line := "| " + strings.Join(row, " | ") + " |\n"
		if i == most || b.Len()+len(line) > end {
			fmt.Fprintf(b, "\n…and %s more.\n", words.Commas(len(rows)-i))
			break
		}
		b.WriteString(line)
	}
	b.WriteString("\n")
}

// markup finds all that Markdown or GitHub might act on, mentions and bare
// links included. An underscore within a word is only an underscore.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^\pL\pN _.,;:'"()%/=+?≤≥…→-]|(^|[^\pL\pN])_|_([^\pL\pN]|$)|:[^ 0-9]|(?i:www\.|gh-\d)`)
})

// markdownCell returns text for a table cell: as it is if it holds no markup, and
// otherwise as code, in which GitHub makes no links and no mentions.
func markdownCell(text string) string {
	const longest = 300
	text = escape.Line(words.Shorten(text, longest))
	if !markup().MatchString(text) {
		return text
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	// Parsers disagree on whether \\| ends a cell.
	text = strings.NewReplacer(`\|`, `\\x7c`, "|", `\|`).Replace(text)
	return fence + " " + text + " " + fence
}
