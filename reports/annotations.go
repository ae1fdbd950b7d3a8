package reports

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Annotations writes a GitHub workflow command for each failure, which marks
// its line in a pull request. GitHub wants paths from the top of the
// repository, which workspace names; if it is empty they stay as they are.
func Annotations(w io.Writer, run *result.Run, workspace string) error {
	const most = 10 // GitHub keeps no more errors for a step
	// Each scenario's first failure comes before any scenario's second.
	var firsts, others []diag.Diagnostic
	for _, s := range failures(run) {
		failed := failedChecks(s)
		for i, check := range failed {
			d := check.Diagnostic()
			d.Message = s.Name + ": " + d.Message
			if d.File == "" {
				d.Pos = diag.Pos{File: s.File}
			}
			if i == 0 {
				firsts = append(firsts, *d)
			} else {
				others = append(others, *d)
			}
		}
		if s.Error != "" || len(failed) == 0 {
			lines := append([]string{s.Name + ": " + s.Verdict(), s.Error}, failedCells(s)...)
			firsts = append(firsts, diag.Diagnostic{Pos: diag.Pos{File: s.File}, Message: strings.TrimSpace(strings.Join(lines, "\n"))})
		}
	}
	message := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	out := bufio.NewWriter(w)
	all, left := ordered.Head(append(firsts, others...), most)
	for _, d := range all {
		fmt.Fprintf(out, "::error file=%s", property.Replace(escape.Line(repositoryPath(workspace, d.File))))
		if d.Line > 0 {
			fmt.Fprintf(out, ",line=%d", d.Line)
		}
		d.Pos = diag.Pos{}
		fmt.Fprintf(out, ",title=mcpbench::%s\n", message.Replace(escape.Lines(d.Error())))
	}
	if left > 0 { // warnings are counted apart
		fmt.Fprintf(out, "::warning title=mcpbench::The log has %s.\n", words.Count(left, "more failure"))
	}
	return out.Flush()
}

func repositoryPath(workspace, file string) string {
	if abs, err := filepath.Abs(file); err == nil && workspace != "" {
		if rel, ok := project.Within(workspace, abs); ok {
			file = rel
		}
	}
	return filepath.ToSlash(file)
}
