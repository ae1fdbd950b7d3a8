//go:build interop

package interop

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHTMLReportOfALiveRun(t *testing.T) {
	w := newWorkspace(t)
	argv := npmServer("filesystem", w.dir)
	w.write("notes.txt", "年假 25 天")
	w.write("a.scenario.yaml", fmt.Sprintf(`
servers: {files: {command: %q, args: [%q, %q]}}
steps:
  - {call: mcp.files.list_allowed_directories}
  - {call: mcp.files.read_text_file, args: {path: notes.txt}, expect: {contains: 30 days}}`, argv[0], argv[1], argv[2]))
	w.mcpbench(1, "run", "--html", "report.html")

	page := openReport(w, "report.html")
	assert.NotContains(t, page.text("main header"), "simulated")
	assert.Contains(t, page.text(".bars"), "mcp.files.read_text_file")
	page.do(chromedp.Click(".diagnostic > button"))
	assert.Regexp(t, "(?s)read_text_file.*The step failed.*年假 25 天", page.text("dialog[open]"))
}

func TestTheCallOfAChangedSnapshotIsMarkedAsFailed(t *testing.T) {
	w := newWorkspace(t)
	w.write("docs.yaml", "tools: [{name: search, replies: [{text: 25 days}]}]")
	w.write("a.scenario.yaml", "{servers: {docs: {fake: docs.yaml}}, steps: [{call: mcp.docs.search, expect: {snapshot: true}}]}")
	w.mcpbench(0, "run", "--update")
	w.write("docs.yaml", "tools: [{name: search, replies: [{text: 30 days}]}]")
	w.mcpbench(1, "run", "--html", "report.html")

	page := openReport(w, "report.html")
	assert.Contains(t, page.text(".diff"), "30 days")
	page.do(chromedp.Click("#failed"), chromedp.Click("#call-0"))
	assert.Contains(t, page.text("dialog[open]"), "The step failed")
}

func TestHTMLReportOfADrivenRun(t *testing.T) {
	s := newSetup(t, "common")
	s.project.write("test.scenario.yaml", `
servers: {docs: {fake: docs.yaml}, tracker: {fake: tracker.yaml}}
steps: [{call: mcp.tracker.list}, {call: mcp.docs.read-page, args: {page: gone}}]`)
	_, _, err := s.try(t, "--drive", pinnedHost(t, "claude"), "--html", "report.html")
	require.NoError(t, err)

	page := openReport(s.project, "report.html")
	assert.Regexp(t, `claude \S+ \(driven\)`, page.text("main header"))
	assert.Equal(t, "2 calls", page.text("#count"))
	page.do(chromedp.Click(".diagnostic > button"))
	assert.Regexp(t, "(?s)read-page.*The step failed.*no such page", page.text("dialog[open]"))
}
