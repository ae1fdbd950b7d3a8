//go:build interop

package interop

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// openUI starts mcpbench ui, and opens the address that it prints.
func openUI(w workspace) tab {
	cmd := rig.Command(w.dir, rig.Bin("mcpbench"), "ui")
	stderr, err := cmd.StderrPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() {
		assert.NoError(w.t, cmd.Process.Signal(os.Interrupt))
		assert.NoError(w.t, cmd.Wait())
	})
	notice, err := bufio.NewReader(stderr).ReadString('\n')
	require.NoError(w.t, err)
	return openTab(w, strings.Fields(notice)[2])
}

// until waits for an expression to be true, and shows the page if it never is.
func (p tab) until(expression string) {
	p.t.Helper()
	shown, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf(`new Promise(done => {
		setTimeout(() => done("focus on " + document.activeElement.cloneNode().outerHTML + " in " + document.body.innerText), 45000);
		(function look() { (%s) ? done("") : setTimeout(look, 10) })()
	})`, expression), chromedp.EvalAwaitPromise))
	require.NoError(p.t, err)
	require.Empty(p.t, shown, expression)
}

func (p tab) shows(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))", selector, text))
}

// tabTo presses Tab until the focus is on an element that matches and has a text.
func (p tab) tabTo(selector, text string) {
	p.t.Helper()
	reached := fmt.Sprintf("document.activeElement.matches(%q) && document.activeElement.textContent.includes(%q)", selector, text)
	for presses := 0; p.eval(reached) != "true"; presses++ {
		require.Less(p.t, presses, 20, "Tab does not reach %s %s in %s", selector, text, p.eval("document.body.innerText"))
		p.press(kb.Tab)
	}
}

func (p tab) pressButton(label string) {
	p.t.Helper()
	p.tabTo("button", label)
	p.press(kb.Enter)
}

// typeOver replaces the text of the field that has the focus.
func (p tab) typeOver(text string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(kb.ModifierCtrl)))
	p.press(text)
}

// A recordedServer is a server behind record, with the test as its host.
type recordedServer struct {
	t   *testing.T
	in  io.WriteCloser
	out *bufio.Scanner
	id  int
}

func startRecorded(w workspace, name string, command ...string) *recordedServer {
	cmd := rig.Command(w.dir, rig.Bin("mcpbench"), append([]string{"record", "--name", name, "--"}, command...)...)
	in, err := cmd.StdinPipe()
	require.NoError(w.t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait() // it exits as the server does, by that signal
	})
	s := &recordedServer{t: w.t, in: in, out: bufio.NewScanner(out)}
	s.out.Buffer(nil, 1<<20)
	s.await(s.send("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test-agent","version":"1"}}`))
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	s.await(s.send("tools/list", `{}`))
	return s
}

func (s *recordedServer) send(method, params string) (id int) {
	s.id++
	fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.id, method, params)
	return s.id
}

func (s *recordedServer) await(id int) {
	for answered := false; !answered; {
		require.True(s.t, s.out.Scan())
		answered = gjson.Get(s.out.Text(), "id").Int() == int64(id)
	}
}

func (s *recordedServer) begin(tool, arguments string) (id int) {
	return s.send("tools/call", wire.Object("name", wire.Quote(tool), "arguments", arguments))
}

func (s *recordedServer) call(tool, arguments string) { s.await(s.begin(tool, arguments)) }

// It uses only the keyboard, and the agent goes on running throughout.
func TestUIFollowsAFailedCallToATestThatRuns(t *testing.T) {
	w := newWorkspace(t)
	w.write("notes/todo.txt", "buy tea")
	page := openUI(w)
	page.shows(".start", "mcpbench wrap")

	files := startRecorded(w, "files", npmServer("filesystem", "notes")...)
	files.call("write_file", `{"path":"done.txt","content":"yes"}`)
	files.call("read_text_file", `{"path":"tood.txt"}`)
	page.shows(".call", "tool_error")
	page.shows("nav a", "2 calls · files1 failed")

	page.tabTo(".calls", "")
	page.press(kb.Enter)
	page.shows("dialog", "ENOENT")
	page.pressButton("Keep as a test")
	page.typeOver("as-it-was.scenario.yaml" + kb.Enter)
	page.shows("#keep", "mcpbench run --update as-it-was.scenario.yaml")
	assert.Contains(t, w.mcpbench(1, "run", "as-it-was.scenario.yaml"), "ENOENT")

	page.pressButton("Edit and retry")
	page.typeOver(`["jk"]`)
	page.pressButton("Retry")
	page.shows("#retry", "must be a JSON object")
	page.tabTo("textarea", "")
	page.typeOver(`{"path": "todo.txt"}`)
	page.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	page.shows("#retry .pill", "fixed")
	page.shows("#retry pre", "buy tea")

	page.pressButton("Open it as c4")
	page.shows("dialog h3", "c4")
	page.pressButton("Keep as a test")
	page.press(kb.Enter)
	page.shows("#keep", "mcpbench run read_text_file-c4.scenario.yaml")
	page.eval(`navigator.clipboard.writeText = async text => window.copied = text`)
	page.pressButton("Copy")
	page.until(`window.copied?.startsWith("mcpbench run read_text_file")`)
	assert.Contains(t, page.text("#keep"), "wrote", "copying does not send the form again")
	assert.Contains(t, w.read("read_text_file-c4.scenario.yaml"), "todo.txt")
	w.mcpbench(0, "run", "read_text_file-c4.scenario.yaml")
	w.mcpbench(0, "run", "--live", "read_text_file-c4.scenario.yaml")

	require.NoError(t, os.Remove(w.path("notes/done.txt")))
	page.press(kb.Escape + kb.Home + kb.Enter)
	page.shows("dialog h3", "write_file")
	page.pressButton("Edit and retry")
	page.pressButton("Retry")
	page.shows("#retry", "not read-only")
	page.press(kb.Enter) // a second press does not say yes
	page.shows("#retry", "Nothing was changed")
	assert.NoFileExists(t, w.path("notes/done.txt"))
	page.press(kb.Enter)
	page.shows("#retry", "not read-only")
	page.pressButton("Send it to the live server")
	page.shows("#retry .pill", "still works")
	assert.Equal(t, "yes", w.read("notes/done.txt"))
}

func TestUIShowsEveryViewByKeyboardAndMarkupAsText(t *testing.T) {
	const markup = `</script><img src=x><b id=planted>`
	w := newWorkspace(t)
	w.write("docs.yaml", `tools: [{name: search, replies: [{when: {q: slow}, after: 1h, text: late}, {text: "年假 {{args.q}}"}]},
  {name: "`+markup+`", replies: [{tool_error: "`+markup+`"}]}]`)
	w.write("a.scenario.yaml", "{name: earlier, servers: {docs: {fake: docs.yaml}}, steps: [{call: mcp.docs.search, args: {q: old}}]}")
	w.mcpbench(0, "run")
	docs := startRecorded(w, "docs", "mcpbench", "fake", "docs.yaml")
	odd := startRecorded(w, markup, "sh", "-c", `echo "$0" >&2; echo "$0"; exec mcpbench fake docs.yaml`, markup)
	docs.call("search", `{"q":"holiday"}`)
	odd.call(markup, `{}`)
	page := openUI(w)
	page.shows("#count", "3 calls")
	page.shows("nav", "test-agent")

	page.tabTo("nav a", "All calls")
	page.press(kb.ArrowDown)
	page.shows("#count", "2 calls")
	assert.Equal(t, "3", page.count(".lane"), "two servers and the axis")
	slow := docs.begin("search", `{"q":"slow"}`)
	page.shows(".call", "running")
	assert.Contains(t, page.text(":focus"), "test-agent", "a change leaves the focus where it was")

	page.tabTo(".calls", "")
	page.press(kb.Enter)
	page.shows("dialog .pill", "running")
	fmt.Fprintf(docs.in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", slow)
	page.shows("dialog .pill", "timeout")
	page.press(kb.ArrowLeft)
	page.shows("dialog pre", markup)
	page.eval(`navigator.clipboard.writeText = async text => window.copied = text`)
	page.pressButton("Copy as JSON")
	page.until(`window.copied && JSON.parse(copied).outcome === "tool_error"`)
	assert.Equal(t, "0", page.count("img, #planted"))
	page.press(kb.Escape)

	page.press("f")
	page.shows("#count", "2 matching calls")
	page.press("f")
	page.filter("年假 HOL")
	page.shows("#count", "1 matching call")
	page.typeOver(kb.Backspace)
	page.shows("#count", "3 calls")

	page.press(kb.Enter + "2")
	page.shows(".bars", "mcp.docs.search")
	page.press(kb.ArrowRight)
	page.shows(".log", markup)
	page.press("4")
	page.shows(".note", markup)
	assert.Equal(t, "0", page.count("img, #planted"))

	page.do(chromedp.EmulateViewport(390, 800))
	for key, ready := range map[string]string{"1": ".call", "2": ".bars", "3": ".log", "4": ".note b"} {
		page.press(key)
		page.shows(".panel "+ready, "")
		assert.Equal(t, "true", page.eval(`document.documentElement.scrollWidth <= 390 && panel.scrollWidth <= panel.clientWidth`), key)
	}
}

func TestUIKeepsItsPlaceThroughABurst(t *testing.T) {
	w := newWorkspace(t)
	w.write("docs.yaml", "tools: [{name: search}]")
	docs := startRecorded(w, "docs", "mcpbench", "fake", "docs.yaml")
	burst := func(from, to int) {
		for n := from; n <= to; n++ {
			docs.call("search", fmt.Sprintf(`{"n":%d}`, n))
		}
	}
	burst(1, 600)
	page := openUI(w)
	page.shows(".call", `{"n":600}`)
	page.tabTo(".calls", "")
	for page.text("#count") != "600 calls" {
		before := page.text("#count")
		page.press(kb.Home)
		page.until(fmt.Sprintf(`!%q.startsWith(count.textContent.replace(", searching…", ""))`, before))
		page.until(`!count.textContent.includes("searching")`)
	}
	page.press(kb.Home)
	page.shows(".call[aria-selected=true]", `{"n":1}`)

	burst(601, 10_600)
	page.shows("#count", "10,600 calls")
	assert.Contains(t, page.text(".call[aria-selected=true]"), `{"n":1}`)
	assert.Equal(t, "true", page.eval(`document.querySelectorAll("*").length < 1500`), "only the rows in view are drawn")

	page.pressButton("Latest")
	burst(10_601, 10_700)
	page.shows(".call[aria-selected=true]", `{"n":10700}`)
}

func TestUIForgetsWhatTheStoreTakesBack(t *testing.T) {
	const secret = "tr0ub4dor-and-3"
	w := newWorkspace(t)
	w.write("docs.yaml", "tools: [{name: search}, {name: login}]")
	w.mcpbench(0, "call", "search", "q=pruned", "--allow-writes", "--", "mcpbench", "fake", "docs.yaml")
	docs := startRecorded(w, "docs", "mcpbench", "fake", "docs.yaml")
	docs.call("search", `{"q":"`+secret+`"}`)
	page := openUI(w)
	page.shows(".call", secret)
	page.do(chromedp.Click("#call-1"))
	page.shows("dialog", secret)

	docs.call("login", `{"password":"`+secret+`"}`)
	page.shows("dialog", "REDACTED")
	page.shows("#call-1", "REDACTED")
	assert.NotContains(t, page.text("body"), secret)
	page.press(kb.Escape)
	w.mcpbench(0, "trace", "prune", "s1")
	page.shows("#count", "2 calls")

	page.eval(`window.others = [1, 2, 3, 4].map(() => request("changes", {}))`)
	page.shows("#state", "paused")
	page.press("1")
	page.shows("#state", "watching")
}
