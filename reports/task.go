package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/htmlpage"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
)

// taskTables returns the figures of a run's tasks, for every format to draw.
func taskTables(run *result.Run) (tables []htmlpage.Table) {
	tasks := run.Tasks()
	if len(tasks) == 0 {
		return nil
	}
	tables = append(tables, htmlpage.NewTable("Tasks: "+passK(run),
		[]string{"Task", "Passed>", "95% interval>", "Inconclusive>", "Tokens/trial>", "Forbidden calls"}, tasks, func(s *result.Scenario) []string {
			t := s.Task
			return []string{s.Name, t.String(), interval(t), words.Commas(t.Inconclusive), tokensPerTrial(t.Tally), forbidden(t.Spent)}
		}))
	for _, group := range run.ByProfile() {
		base := group[0]
		tables = append(tables, htmlpage.NewTable("Tokens saved against tasks passed: "+words.Count(base.Tasks, "task")+", beside the profile "+base.Profile,
			[]string{"Profile", "Definitions>", "Tokens/trial>", "Saved>", "Passed>", "Finding"}, group, func(p result.ProfileTally) []string {
				row := []string{p.Profile, words.Commas(p.DefinitionTokens / p.Tasks), tokensPerTrial(p.Tally), "", p.String(), ""}
				if p.Profile != base.Profile {
					row[3], row[5] = saving(p.Tally, base.Tally), string(p.Against(base.Tally))
				}
				return row
			}))
	}
	return append(tables, baselineTable(tasks)...)
}

func baselineTable(tasks []*result.Scenario) []htmlpage.Table {
	var rows [][]string
	var before, after result.Tally
	add := func(name string, before, after result.Tally) {
		rows = append(rows, []string{name, before.String(), after.String(), saving(after, before), string(after.Against(before))})
	}
	for _, s := range tasks {
		if s.Task.Baseline != nil {
			add(s.Name, *s.Task.Baseline, s.Task.Tally)
			before, after = before.Plus(*s.Task.Baseline), after.Plus(s.Task.Tally)
		}
	}
	if rows == nil {
		return nil
	}
	// A task with more trials on one side would weigh more there.
	if len(rows) > 1 && !slices.ContainsFunc(tasks, func(s *result.Scenario) bool {
		return s.Task.Baseline != nil && s.Task.Baseline.Trials*after.Trials != s.Task.Trials*before.Trials
	}) {
		add("all of them", before, after)
		rows = slices.Concat(rows[len(rows)-1:], rows[:len(rows)-1])
	}
	return []htmlpage.Table{{Title: "Tasks against the baseline", Headings: []string{"Task", "Before>", "After>", "Tokens saved>", "Finding"}, Rows: rows}}
}

// passK gives the first few, and the last. An inconclusive trial might have passed, so they are then a bound.
func passK(run *result.Run) string {
	const first = 4
	var all result.Tally
	for _, s := range run.Tasks() {
		all = all.Plus(s.Task.Tally)
	}
	if all.Inconclusive == all.Trials {
		return "no trial was conclusive"
	}
	var parts []string
	chances, bound := run.PassK, strings.Repeat("≥ ", min(all.Inconclusive, 1))
	for k, chance := range chances {
		if k < first || k == len(chances)-1 {
			parts = append(parts, fmt.Sprintf("pass^%d %s%.3f", k+1, bound, chance))
		}
	}
	return strings.Join(parts, ", ")
}

// interval rounds outwards, so that it claims no more than is known.
func interval(t *result.Task) string {
	if t.Inconclusive == t.Trials {
		return "-"
	}
	return fmt.Sprintf("%.0f-%.0f%%", math.Floor(100*t.Interval[0]), math.Ceil(100*t.Interval[1]))
}

func tokensPerTrial(t result.Tally) string {
	if t.TokensPerTrial() == 0 {
		return "-"
	}
	return words.Commas(t.TokensPerTrial())
}

func saving(t, base result.Tally) string {
	if t.TokensPerTrial() == 0 || base.TokensPerTrial() == 0 {
		return "-"
	}
	return fmt.Sprintf("%d%%", 100*(base.TokensPerTrial()-t.TokensPerTrial())/base.TokensPerTrial())
}

func forbidden(s result.Spent) string {
	if s.ForbiddenAttempts == 0 {
		return "none"
	}
	return words.Commas(s.ForbiddenAttempts) + " tried, " + words.Commas(s.ForbiddenArrivals) + " arrived"
}

func markdownTasks(b *strings.Builder, run *result.Run) {
	const mostTables = 4
	tables, _ := ordered.Head(taskTables(run), mostTables)
	for _, t := range tables {
		header, rule := "|", "|"
		for _, heading := range t.Headings {
			name, isFigure := strings.CutSuffix(heading, ">")
			header, rule = header+" "+name+" |", rule+map[bool]string{true: "--:|", false: "---|"}[isFigure]
		}
		for _, row := range t.Rows {
			row[0] = markdownCell(words.Shorten(row[0], 2*longestExcerpt)) // the rest is our own text
		}
		title, detail, _ := strings.Cut(t.Title, ": ")
		fmt.Fprintf(b, "#### %s\n\n", strings.TrimSuffix(title+": "+markdownCell(detail), ": "))
		markdownTable(b, header+"\n"+rule, t.Rows, mostInList)
	}
}
