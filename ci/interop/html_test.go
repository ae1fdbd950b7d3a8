//go:build interop

package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A tab is a page open in headless Chromium. Any message on its console,
// such as an exception or a blocked request, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openReport(w workspace, name string) tab { return openTab(w, "file://"+w.path(name)) }

func openTab(w workspace, url string) tab {
	t := w.t
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stop := rig.Browser(ctx, w.dir)
	console, quiet := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(quiet)
		for message, err := range console {
			if err == nil {
				t.Errorf("console: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() { stop(); cancel(); <-quiet })
	page := tab{t, ctx}
	page.do(chromedp.Navigate(url))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func (p tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// filter replaces the filter's text by keyboard. The driver types the slash
// even though the page takes that key for itself.
func (p tab) filter(text string) {
	p.t.Helper()
	p.press("/" + kb.Backspace + text)
}

func (p tab) eval(expression string) string {
	p.t.Helper()
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(p.t, err)
	return text
}

func (p tab) text(selector string) string {
	p.t.Helper()
	return p.eval(fmt.Sprintf("document.querySelector(%q)?.textContent", selector))
}

func (p tab) count(selector string) string {
	p.t.Helper()
	return p.eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func sampleResult() string {
	return filepath.Join(rig.Root(), "internal", "result", "testdata", "format1.json")
}

// openRun opens the report of one failed scenario.
func openRun(t *testing.T, s *result.Scenario) tab {
	t.Helper()
	data, err := json.Marshal(result.Run{Format: result.Format, Scenarios: []*result.Scenario{s}})
	require.NoError(t, err)
	w := newWorkspace(t)
	w.write("run.json", string(data))
	w.mcpbench(1, "report", "run.json", "--html", "report.html")
	return openReport(w, "report.html")
}

func TestHTMLReportFiltersAndOpensACall(t *testing.T) {
	w := newWorkspace(t)
	w.mcpbench(2, "report", sampleResult(), "--html", "report.html")
	page := openReport(w, "report.html")
	assert.Contains(t, page.text("h1"), "3 scenarios: 1 passed, 1 failed, 1 could not run")
	assert.Equal(t, "4", page.count("nav a"))

	page.filter("public holidays")
	assert.Equal(t, "2", page.count("nav a"), "the overview, and the scenario with that payload")
	page.do(chromedp.Click(`nav a[href="#2"]`), chromedp.WaitVisible("#count"))
	assert.Equal(t, "1 of 6 calls", page.text("#count"))
	assert.Equal(t, "1", page.count("td.spread"))

	page.do(chromedp.Click("#call-0"))
	assert.Contains(t, page.text("dialog[open]"), "{\n  \"query\": \"holiday\",\n  \"after\": 9007199254740993\n}")
	assert.Contains(t, page.text("dialog[open]"), "25 days\nand public holidays")
	page.press(kb.Escape)
	assert.Equal(t, "0", page.count("dialog[open]"))

	page.filter("")
	page.do(chromedp.Focus(".calls"))
	page.press(kb.ArrowDown + kb.Enter)
	assert.Contains(t, page.text("dialog[open]"), "Faultcrash")
	page.press(kb.ArrowRight)
	assert.Contains(t, page.text("dialog[open] h3"), "mcp.tracker.list")
	page.press(kb.Escape)
	page.do(chromedp.Click("#failed"))
	assert.Equal(t, "3 of 6 calls", page.text("#count"))
}

func TestHTMLReportKeepsMarkupAsText(t *testing.T) {
	const markup = `</script><img src=x><b id="planted">]]><!--`
	page := openRun(t, &result.Scenario{
		Name: markup, Notes: []string{markup},
		Steps:       []result.Step{{Tool: markup + "\u202e\x1b", Server: "__proto__", Outcome: markup, Fault: markup, Arguments: markup, Result: markup}},
		Checks:      []result.Check{{Dimension: markup, Name: markup, Actual: markup, Hint: markup}},
		Marks:       []result.Mark{{Kind: "constructor", Server: markup, Text: markup}},
		Definitions: []result.Cost{{Name: markup, Tokens: 1}},
		Sweep:       []result.Cell{{Server: markup, Fault: markup, Reason: markup}},
	})
	page.do(chromedp.Click("#call-0"))
	assert.Equal(t, "1 "+markup+`\u202e\u001b`, page.text("dialog h3"))
	assert.Equal(t, "0", page.count("img, #planted"))
}

func TestHTMLReportOfTenThousandCallsStaysSmall(t *testing.T) {
	s := &result.Scenario{Name: "many"}
	for i := range 10_000 {
		server := fmt.Sprint("server", i%5)
		s.Steps = append(s.Steps, result.Step{
			Tool: trace.ToolName(server, "search"), Server: server, Outcome: trace.OK, Start: result.Millis(i * 10), Latency: 8,
			Arguments: fmt.Sprintf(`{"query":"q%d."}`, i), Result: fmt.Sprintf(`{"content":[{"type":"text","text":"%01000d"}]}`, i),
		})
	}
	page := openRun(t, s)
	assert.Equal(t, "10,000 calls", page.text("#count"))
	assert.Equal(t, "true", page.eval(`document.querySelectorAll("*").length < 1000`), "only the rows in view are drawn")
	t.Logf("opened in %s ms; a redraw takes %s ms", page.eval(`Math.round(performance.getEntriesByType("navigation")[0].duration)`),
		page.eval(`(start => (draw(), document.body.offsetHeight, Math.round(performance.now() - start)))(performance.now())`))

	page.do(chromedp.Focus(".calls"))
	page.press(kb.End + kb.Enter)
	assert.Contains(t, page.text("dialog[open]"), "q9999.")
	page.press(kb.Escape)
	page.filter("q4321.")
	assert.Equal(t, "1 of 10,000 calls", page.text("#count"))
}

func TestHTMLPagesOfABudgetAndASession(t *testing.T) {
	w := newWorkspace(t)
	w.write("docs.yaml", "tools: [{name: search, replies: [{text: 25 days}]}, {name: a.b}]")
	w.write("mcpbench.yaml", "{servers: {docs: {fake: docs.yaml}}, profiles: {full: {}, review: {allow: [mcp.docs.search]}}}")
	w.write("a.scenario.yaml", "{servers: {docs: {fake: docs.yaml}}, faults: [{server: docs, do: delay, for: 1s}], steps: [{call: mcp.docs.search}]}")
	w.mcpbench(0, "budget", "--html", "budget.html")
	w.mcpbench(0, "run")
	w.mcpbench(0, "trace", "show", "--html", "session.html")

	page := openReport(w, "budget.html")
	assert.Regexp(t, "Definition tokens.*full.*review.*Findings.*What makes the difference.*mcp.docs.a.b", page.text("main"))
	page.do(chromedp.Click(`nav a[href="#1"]`), chromedp.WaitVisible("main h2"))
	assert.Contains(t, page.text(".bars"), "mcp.docs.search")

	page.do(chromedp.Navigate("file://"+w.path("session.html")), chromedp.Click("#call-0"))
	assert.Regexp(t, "(?s)Faultdelay.*25 days", page.text("dialog[open]"))
}

func TestAFailedStepOpensItsOwnCall(t *testing.T) {
	w := newWorkspace(t)
	w.write("docs.yaml", fmt.Sprintf("tools: [{name: list}, {name: search, replies: [{text: right, times: 1}, {text: wrong%05000d}]}]", 7))
	w.write("a.scenario.yaml", `
servers: {docs: {fake: docs.yaml}}
repeat: {times: 2}
steps:
  - {call: mcp.docs.list, capture: {id: $.nothing}}
  - {call: mcp.docs.list, args: {id: "{{id}}"}}
  - {call: mcp.docs.search, expect: {contains: right}}`)
	w.mcpbench(1, "run", "--html", "report.html")
	page := openReport(w, "report.html")
	page.filter("step 3")
	page.do(chromedp.Click(".diagnostic > button"))
	assert.Regexp(t, "(?s)The step failed.*3 in round 2.*Copy.*wrong0000", page.text("dialog[open]"))
	page.press(kb.Escape)
	page.filter("search")
	page.do(chromedp.Click("#failed"))
	assert.Equal(t, "1 of 4 calls", page.text("#count"))
	assert.Contains(t, page.text("#call-0"), "failed")

	for _, width := range []int64{1280, 390} {
		page.do(chromedp.EmulateViewport(width, 800))
		assert.Equal(t, "true", page.eval(`[document.documentElement, ...document.querySelectorAll(".stack .scroll")].every(e => e.scrollWidth <= e.clientWidth)`), width)
	}
}

func TestTheOverviewFitsAPhone(t *testing.T) {
	w := newWorkspace(t)
	w.mcpbench(2, "report", sampleResult(), "--html", "report.html")
	page := openReport(w, "report.html")
	page.do(chromedp.EmulateViewport(390, 800))
	assert.Equal(t, "true", page.eval(`[document.documentElement, ...document.querySelectorAll(".scroll")].every(e => e.scrollWidth <= e.clientWidth)`))
}

func TestTheFirstFailureOfALargeRunIsNear(t *testing.T) {
	run := result.Run{Format: result.Format}
	for i := range 300 {
		run.Scenarios = append(run.Scenarios, &result.Scenario{
			Name: "same name", File: fmt.Sprintf("%03d.yaml", i), Passed: i != 250,
			Checks: []result.Check{{Dimension: result.Steps, Name: "step 1", Passed: i != 250}},
			Marks:  []result.Mark{{Kind: trace.Down, At: 1_200_000}, {Kind: trace.Ready, At: 1_201_000}},
		})
	}
	run.Changes = []result.Change{{Scenario: "same name", File: "007.yaml", Name: "another file's", Worse: true}}
	data, err := json.Marshal(run)
	require.NoError(t, err)
	w := newWorkspace(t)
	w.write("run.json", string(data))
	w.mcpbench(1, "report", "run.json", "--html", "report.html")
	page := openReport(w, "report.html")
	page.press(strings.Repeat(kb.Tab, 5) + kb.Enter)
	page.do(chromedp.WaitVisible("main h2"))
	assert.Contains(t, page.text("main header"), "250.yaml")
	assert.NotContains(t, page.text("main"), "another file's")
	assert.Regexp(t, "20 mindown.*20 min 1 sready", page.text("details"))
}
