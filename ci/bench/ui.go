package main

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// livePage times ui in headless Chromium, on a store of 1,000,000 calls.
func livePage(b *bench) []row {
	echo := b.floor("echo")
	b.recordMillion(echo)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stop := rig.Browser(ctx, b.dir)
	b.cleanups = append(b.cleanups, cancel, stop)
	page := browserTab{ctx}

	firstScreen := func(view string) func() float64 {
		return func() float64 {
			must(chromedp.Do(ctx, chromedp.Navigate("about:blank")))
			return timed(func() {
				must(chromedp.Do(ctx, chromedp.Navigate(b.startUI()+view)))
				page.await(".calls", "Item 499999")
				page.await("nav", "1,000,000 calls")
			})
		}
	}
	first := b.medians(firstScreen("#1/calls"), firstScreen(""))

	// The calls come at moments that fall all over the interval at which the store is read.
	agent := b.start(mcpbench("record", "--", echo)...)
	var waits []float64
	for n := range 6 * b.rounds {
		time.Sleep(time.Duration(n*37%100) * time.Millisecond)
		waits = append(waits, timed(func() {
			agent.call("tools/call", echoParams(n+600_000))
			page.await(".calls", fmt.Sprint("Item ", n+600_000))
		}))
	}
	agent.close()

	var stalls, openings []float64
	burst := b.medians(func() float64 {
		page.eval(`window.longest = 0; window.last = performance.now(); window.meter ??= setInterval(() => {
			longest = Math.max(longest, performance.now() - last); last = performance.now() }, 4)`)
		agent := b.start(mcpbench("record", "--", echo)...)
		marker := 700_000 + len(stalls)
		b.recordBurst(echo, 10_000)
		behind := timed(func() {
			agent.call("tools/call", echoParams(marker))
			page.await(".calls", fmt.Sprint("Item ", marker))
		})
		agent.close()
		openings = append(openings, timed(func() {
			must(chromedp.Do(ctx, chromedp.Focus(".calls"), chromedp.KeyEvent("\r")))
			page.await("dialog[open]", fmt.Sprint("Item ", marker))
		}))
		stalls = append(stalls, page.eval(`drawer.close(), longest`)/1000)
		return behind
	})

	limit := func(work string, ours, most float64) row {
		return row{work: work, unit: seconds, ours: ours, against: "limit", theirs: most, atMost: 1}
	}
	return []row{
		limit("ui: start to first screen, 1M calls", first[1], 1),
		limit("ui: the same, in their one conversation", first[0], 1),
		limit("ui: a call appears, p50", median(waits), 0.5),
		limit("ui: a call appears, slowest", slices.Max(waits), 0.5),
		limit("ui: 10,000-call burst, time to catch up", burst[0], 1),
		limit("ui: 10,000-call burst, longest stall", median(stalls[1:]), 0.2),
		limit("ui: 10,000-call burst, then open a call", median(openings[1:]), 0.5),
	}
}

// startUI starts ui, and returns the address that it prints.
func (b *bench) startUI() string {
	cmd := b.command(mcpbench("ui")...)
	stderr := get(cmd.StderrPipe())
	b.background(cmd)
	return strings.Fields(get(bufio.NewReader(stderr).ReadString('\n')))[2]
}

type browserTab struct{ ctx context.Context }

func (t browserTab) eval(script string) float64 {
	return get(chromedp.Run(t.ctx, chromedp.Evaluate[float64](script, chromedp.EvalAwaitPromise)))
}

// await returns once a frame has been drawn in which an element has a text.
func (t browserTab) await(selector, text string) {
	t.eval(fmt.Sprintf(`new Promise(done => requestAnimationFrame(function look() {
		if (document.querySelector(%q)?.textContent.includes(%q)) setTimeout(done, 0, 0);
		else requestAnimationFrame(look);
	}))`, selector, text))
}
