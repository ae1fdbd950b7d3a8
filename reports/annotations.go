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
)

// Annotations writes a GitHub workflow command for each failure, which marks
// its line in a pull request. GitHub wants paths from the top of the
// repository, which workspace names; if it is empty they stay as they are.
func Annotations(w io.Writer, run *result.Run, workspace string) error {
	const most = 50 // GitHub keeps no more for a job
	var all []diag.Diagnostic
	for _, s := range failures(run) {
		failed := failedChecks(s)
		for _, check := range failed {
			d := check.Diagnostic()
			d.Message = s.Name + ": " + d.Message
			if d.File == "" {
				d.Pos = diag.Pos{File: s.File}
			}
			all = append(all, *d)
		}
		if s.Error != "" || len(failed) == 0 {
			lines := append([]string{s.Name + ": " + s.Verdict(), s.Error}, failedCells(s)...)
			all = append(all, diag.Diagnostic{Pos: diag.Pos{File: s.File}, Message: strings.TrimSpace(strings.Join(lines, "\n"))})
		}
	}
	message := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	out := bufio.NewWriter(w)
	all, _ = ordered.Head(all, most)
	for _, d := range all {
		fmt.Fprintf(out, "::error file=%s", property.Replace(escape.Line(repositoryPath(workspace, d.File))))
		if d.Line > 0 {
			fmt.Fprintf(out, ",line=%d", d.Line)
		}
		d.Pos = diag.Pos{}
		fmt.Fprintf(out, ",title=mcpbench::%s\n", message.Replace(escape.Lines(d.Error())))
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
