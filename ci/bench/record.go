package main

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// recordStart times a start up to the answer to initialize, beside a start that does nothing.
func recordStart(b *bench) []row {
	echo := b.floor("echo")
	m := b.medians(
		medianOfStarts(func() float64 { return b.firstAnswer(0, mcpbench("record", "--", echo)...) }),
		medianOfStarts(b.saying("mcpbench", mcpbench("--version")...)))
	return []row{{work: "record: start to first answer", unit: seconds, ours: m[0], against: "--version", theirs: m[1], atMost: 1.15}}
}

// recordSmall times a round trip of 200 bytes through the recorder.
func recordSmall(b *bench) []row {
	const calls = 5000
	echo := b.floor("echo")
	roundTrip := func(argv ...string) func() float64 {
		return func() float64 {
			p := b.start(argv...)
			defer p.close()
			times := make([]float64, calls)
			for i := range times {
				params := echoParams(i)
				times[i] = timed(func() { p.call("tools/call", params) })
			}
			return median(times)
		}
	}
	m := b.medians(roundTrip(mcpbench("record", "--", echo)...), roundTrip(b.floor("relay"), echo))
	b.expectStored(calls)
	return []row{{work: "record a 200-byte call, p50", unit: seconds, ours: m[0], against: "byte relay", theirs: m[1], atMost: 1.15}}
}

// recordLarge times 1 MiB results back to back, until the last is stored.
func recordLarge(b *bench) []row {
	const calls, size = 200, 1 << 20
	echo, peak := b.floor("echo"), 0.0
	perCall := func(argv ...string) func() float64 {
		return func() float64 {
			p := b.start(argv...)
			return timed(func() {
				for range calls {
					line := p.call("tools/call", fmt.Sprintf(`{"name":"text","arguments":{"size":%d}}`, size))
					expect(len(line) > size, "a result has only %d bytes", len(line))
				}
				peak = max(peak, p.peakMemory())
				p.close()
			}) / calls
		}
	}
	m := b.medians(perCall(mcpbench("record", "--", echo)...), perCall(echo))
	b.expectStored(calls)
	return []row{
		{work: "record 1 MiB results, each", unit: seconds, ours: m[0], against: "direct", theirs: m[1], atMost: 8},
		{work: "record 1 MiB results, memory", unit: mebibytes, ours: peak, against: "limit", theirs: 96 << 20, atMost: 1},
	}
}

// expectStored checks that each round's calls are in the store.
func (b *bench) expectStored(perRound int) {
	calls := b.run(mcpbench("trace", "calls", "--json")...)
	stored := strings.Count(gjson.Get(calls, "#.outcome").Raw, `"ok"`)
	expect(stored == perRound*(b.rounds+1), "%d calls were stored, not %d", stored, perRound*(b.rounds+1))
}
