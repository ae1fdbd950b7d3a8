package score

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// The notes on a command of a scenario's setup or teardown. Rule numbers it among
// Plan.Commands, Tool holds its words, Text is how it ended, and Data its output as a JSON string.
const (
	SetUp          trace.NoteKind = "setup"
	SetupFailed    trace.NoteKind = "setup_failed"
	TornDown       trace.NoteKind = "teardown"
	TeardownFailed trace.NoteKind = "teardown_failed"
)

// judgeCommands fails for each command that did. After a failed setup, there is nothing else to judge.
func (j *judge) judgeCommands() (setUp bool) {
	setUp = true
	for _, n := range j.notesOf(SetupFailed, TeardownFailed) {
		j.learnSecrets()
		j.limit = limit{Check: &Check{Dimension: result.Steps, Key: strings.TrimSuffix(string(n.Kind), "_failed")}}
		pos := j.plan.Pos
		if n.Rule <= len(j.plan.Commands) {
			pos = j.plan.Commands[n.Rule-1]
		}
		output := j.Redactor.Text(gjson.ParseBytes(n.Data).Str)
		j.check("", pos, "exit status 0").fail("%s: %s%s", n.Tool, n.Text, LastLines(output))
		setUp = setUp && n.Kind != SetupFailed
	}
	return setUp
}

// StartCheck names the check that tells of a server that never started.
func StartCheck(server string) string { return "server " + server }

// foldFailedStarts makes one failure of a server that never started, in place of
// one for each step and limit that needed it. The limits that it voids stay, as its consequences.
func (j *judge) foldFailedStarts() {
	for _, server := range j.servers() {
		var causes []string
		for _, n := range j.notesOf(trace.StartFailed) {
			if n.Server == server {
				causes = append(causes, n.Text)
			}
		}
		_, ready := j.first(trace.Ready, server)
		_, injected := j.first(trace.Injected, server)
		caused := func(v *verdict) bool {
			return !v.Passed && (v.step != nil || v.Dimension != result.Steps) && (v.step == nil || v.step.Server == "" || v.step.Server == server || j.abortedBy(server)) &&
				slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(v.Actual, cause) })
		}
		if ready || injected || !slices.ContainsFunc(j.verdicts, caused) {
			continue
		}
		j.folded = append(j.folded, server)
		first := j.verdicts[slices.IndexFunc(j.verdicts, caused)]
		j.verdicts = slices.DeleteFunc(j.verdicts, func(v *verdict) bool {
			voided := v.noEvidence && v.Dimension != result.Steps && (v.about == nil || v.about(server))
			v.Follows = v.Follows || (caused(v) || voided) && !strings.Contains(v.Actual, "\n") // one may have another server's log
			return v.step != nil && (caused(v) || v.noEvidence && strings.Contains(v.Actual, notCaptured))
		})
		if _, hasEntry := j.plan.Servers[server]; first.step == nil && !hasEntry { // the first limit tells
			first.Actual, first.Follows = first.Actual+j.stderrTail(server), false
			continue
		}
		pos := cmp.Or(j.plan.Servers[server], j.plan.Pos)
		pos.Source = ""
		start := &verdict{Check: result.Check{Dimension: result.Steps, Name: StartCheck(server), Expected: "starts", Pos: pos}}
		start.fail("%s did not start: %s%s", server, causes[0], j.stderrTail(server))
		j.verdicts = slices.Insert(j.verdicts, 0, start)
	}
}

func (j *judge) abortedBy(server string) bool {
	_, aborted := j.first(trace.Aborted, server)
	return aborted
}

// stderrTail returns the end of what a server logged before it first died or failed
// to start. A start may take several tries, and only the last that logged is told.
func (j *judge) stderrTail(server string) string {
	i := slices.IndexFunc(j.deaths, func(d death) bool { return d.server == server })
	if i < 0 {
		return ""
	}
	var logged []byte
	conns, conn := j.trace.Conns(), 0
	for _, e := range j.trace.Events[:j.deaths[i].order] {
		if e.IsFrame() && e.Frame.Kind == wire.Stderr && e.Side&trace.ClientSide != 0 && conns[e.Conn].Server == server {
			if e.Conn != conn && j.deaths[i].conn == 0 {
				logged = nil
			}
			logged, conn = append(logged, e.Frame.Data...), e.Conn
		}
	}
	return LastLines(j.Redactor.Text(string(logged)))
}

// LastLines returns the end of some output, each line after a line end. It cuts
// long lines, so the text must already be redacted.
func LastLines(text string) string {
	const most, kept = 25, 150
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	var tail strings.Builder
	if len(lines) > most {
		tail.WriteString("\n…")
	}
	for _, line := range lines[max(0, len(lines)-most):] {
		line = strings.TrimRight(line, " ")
		if len(line) > 2*kept {
			line = line[:kept] + "…" + line[len(line)-kept:]
		}
		tail.WriteString("\n" + strings.ToValidUTF8(line, ""))
	}
	return tail.String()
}
