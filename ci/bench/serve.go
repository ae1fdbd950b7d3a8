package main

import (
	"fmt"
	"strings"
)

// startServe starts serve over the echo server.
func (b *bench) startServe(echo string) *peer {
	b.write("serve.yaml", fmt.Sprintf("servers: {e: {command: %q}}", echo))
	return b.start(mcpbench("serve", "--config", "serve.yaml")...)
}

func servedParams(n int) string { return strings.Replace(echoParams(n), `"echo"`, `"e__echo"`, 1) }

// serveSmall times a round trip of 200 bytes through the policy and the audit log.
func serveSmall(b *bench) []row {
	const calls = 5000
	echo, relay := b.floor("echo"), b.floor("relay")
	roundTrip := func(p *peer, params func(int) string) float64 {
		defer p.close()
		times := make([]float64, calls)
		for i := range times {
			params := params(i)
			times[i] = timed(func() { p.call("tools/call", params) })
		}
		return median(times)
	}
	m := b.medians(
		func() float64 { return roundTrip(b.startServe(echo), servedParams) },
		func() float64 { return roundTrip(b.start(relay, echo), echoParams) })
	b.expectStored(calls)
	return []row{{work: "serve a 200-byte call, p50", unit: seconds, ours: m[0], against: "byte relay", theirs: m[1], atMost: 2.5}}
}

// serveMemory compares the peak memory after a million calls with that after a tenth of them.
func serveMemory(b *bench) []row {
	const calls = 1_000_000
	p := b.startServe(b.floor("echo"))
	defer p.close()
	early := 0.0
	for i := range calls {
		p.call("tools/call", servedParams(i))
		if i == calls/10 {
			early = p.peakMemory()
		}
	}
	return []row{{
		work: "serve 1,000,000 calls, memory", unit: mebibytes, ours: p.peakMemory(), against: "after 100,000", theirs: early, atMost: 1.5,
	}}
}
