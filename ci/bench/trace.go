package main

import (
	"bufio"
	"fmt"
	"strings"
)

// recordMillion stores 1,000,000 calls: half in 100 sessions, and half in the
// last one. This program is the host of them all, so they are one conversation.
func (b *bench) recordMillion(echo string) {
	for range 100 {
		b.recordBurst(echo, 5000)
	}
	b.recordBurst(echo, 500_000)
}

// traceQueries times the commands that find a failure, on a store of 1,000,000 calls.
func traceQueries(b *bench) []row {
	b.recordMillion(b.floor("echo"))

	queries := []struct{ args, shows string }{
		{"trace list", "500,000"},
		{"trace calls --failed", "c1000000 "},
		{"trace show last", "c1000000 "},
		{"trace list --conversations", "1,000,000"},
		{"trace calls --conversation last", "c1000000 "},
		{"trace show c750000", "Item 250000"},
	}
	contenders := []func() float64{func() float64 { return timed(func() { b.run(mcpbench("--version")...) }) }}
	for _, q := range queries {
		contenders = append(contenders, func() float64 {
			var out string
			took := timed(func() { out = b.run(mcpbench(strings.Fields(q.args)...)...) })
			expect(strings.Contains(out, q.shows), "%s did not show %q:\n%.2000s", q.args, q.shows, out)
			return took
		})
	}
	m := b.medians(contenders...)
	var rows []row
	peakOf := func(args string) float64 { return b.peakOf(mcpbench(strings.Fields(args)...)...) }
	peak := peakOf("trace calls --json")
	for i, q := range queries {
		rows = append(rows, row{work: q.args + ", 1M calls", unit: seconds, ours: m[i+1], against: "--version", theirs: m[0], atMost: 10})
		peak = max(peak, peakOf(q.args))
	}
	return append(rows, row{work: "those and trace calls --json, memory", unit: mebibytes, ours: peak, against: "limit", theirs: 100 << 20, atMost: 1})
}

// recordBurst records pipelined calls, of which every hundredth fails.
func (b *bench) recordBurst(echo string, calls int) {
	p := b.start(mcpbench("record", "--", echo)...)
	go func() {
		in := bufio.NewWriter(p.in)
		for n := 1; n <= calls; n++ {
			method, params := "tools/call", echoParams(n)
			if n%100 == 0 {
				method = "prompts/get"
			}
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", n+1, method, params)
		}
		_ = in.Flush() // if it fails, so does the reading below
	}()
	for range calls {
		get(p.out.ReadSlice('\n'))
	}
	p.close()
}
