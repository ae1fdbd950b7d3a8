package main

import (
	"fmt"
	"os"
	"strings"
)

// echoFixture writes the fixture of so many calls to the echo server, by
// recording them, and returns its path.
func (b *bench) echoFixture(echo string, calls int) string {
	p := b.start(mcpbench("record", "--", echo)...)
	for i := range calls {
		p.call("tools/call", echoParams(i))
	}
	p.close()
	path := b.path(fmt.Sprintf("echo-%d.jsonl", calls))
	b.run(mcpbench("trace", "export", "last", "-o", path)...)
	return path
}

// replayStart times a start up to the answer to initialize.
func replayStart(b *bench) []row {
	const calls = 10
	echo := b.floor("echo")
	start := func(argv ...string) func() float64 {
		return medianOfStarts(func() float64 { return b.firstAnswer(calls, argv...) })
	}
	m := b.medians(start(mcpbench("replay", b.echoFixture(echo, calls))...), start(echo))
	return []row{{work: "replay: start to first answer", unit: seconds, ours: m[0], against: "echo server", theirs: m[1], atMost: 7}}
}

// replayCalls counts distinct calls a second, one at a time.
func replayCalls(b *bench) []row {
	const calls = 20_000
	echo := b.floor("echo")
	params := make([]string, calls)
	for i := range params {
		params[i] = echoParams(i)
	}
	rate := func(argv ...string) func() float64 {
		return func() float64 {
			p := b.start(argv...)
			defer p.close()
			return calls / timed(func() {
				for _, text := range params {
					p.call("tools/call", text)
				}
			})
		}
	}
	m := b.medians(rate(mcpbench("replay", b.echoFixture(echo, calls))...), rate(echo))
	return []row{{work: "replay: calls a second", unit: perSecond, ours: m[0], against: "echo server", theirs: m[1], atLeast: 0.9}}
}

// replayLarge checks that a fixture ten or sixteen times the size costs no more
// for each call or byte, from the start to the last answer.
func replayLarge(b *bench) []row {
	const header = `{"format":"mcpbench-fixture","version":1}` + "\n"
	whole := func(calls, size int) func() float64 {
		var fixture, requests strings.Builder
		fixture.WriteString(header)
		for i := range calls {
			fmt.Fprintf(&requests, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`+"\n", i, echoParams(i))
			fmt.Fprintf(&fixture, `{"request":{"method":"tools/call","params":%s}}`+"\n", echoParams(i))
			fmt.Fprintf(&fixture, `{"reply":{"jsonrpc":"2.0","id":0,"result":{"content":[{"type":"text","text":"%s"}]}}}`+"\n", strings.Repeat("x", size))
		}
		name := fmt.Sprintf("%d-%d.jsonl", calls, size)
		b.write(name, fixture.String())
		return func() float64 {
			var answers byteCount
			cmd := b.command(mcpbench("replay", name)...)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(requests.String()), &answers, os.Stderr
			took := timed(func() { must(cmd.Run()) })
			expect(int(answers) > calls*size, "the answers have only %d bytes", answers)
			return took
		}
	}
	m := b.medians(whole(100_000, 100), whole(10_000, 100), whole(1, 64<<20), whole(1, 4<<20))
	return []row{
		{work: "replay 100,000 calls, whole command", unit: seconds, ours: m[0], against: "10 × 10,000 calls", theirs: 10 * m[1], atMost: 1.5},
		{work: "replay a 64 MiB result, whole command", unit: seconds, ours: m[2], against: "16 × 4 MiB", theirs: 16 * m[3], atMost: 1.5},
	}
}

// A byteCount counts what is written to it.
type byteCount int

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}
