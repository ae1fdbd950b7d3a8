package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
)

const (
	initializeParams = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	initializedLine  = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
)

// A peer is a stdio server, with a client that costs as little as one can.
type peer struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	id      int
	request []byte
}

// start starts a stdio server and returns once it has answered initialize.
func (b *bench) start(argv ...string) *peer {
	p := &peer{cmd: b.command(argv...)}
	p.cmd.Stderr = os.Stderr
	p.in, p.out = get(p.cmd.StdinPipe()), bufio.NewReaderSize(get(p.cmd.StdoutPipe()), 2<<20)
	b.background(p.cmd)
	p.call("initialize", initializeParams)
	get(io.WriteString(p.in, initializedLine))
	return p
}

// firstAnswer returns the seconds until a server answers initialize. It then makes so many calls.
func (b *bench) firstAnswer(calls int, argv ...string) float64 {
	var p *peer
	took := timed(func() { p = b.start(argv...) })
	for n := range calls {
		p.call("tools/call", echoParams(n))
	}
	p.close()
	return took
}

// medianOfStarts makes one round of many starts, since a single one is too short to tell.
func medianOfStarts(start func() float64) func() float64 {
	return func() float64 {
		times := make([]float64, 20)
		for i := range times {
			times[i] = start()
		}
		return median(times)
	}
}

// call makes a request and returns the line of its result, which is good until the next call.
func (p *peer) call(method, params string) []byte {
	p.id++
	p.request = fmt.Appendf(p.request[:0], `{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}`+"\n", p.id, method, params)
	get(p.in.Write(p.request))
	line := get(p.out.ReadSlice('\n'))
	if !bytes.Contains(line[:min(len(line), 64)], []byte(`"result"`)) {
		expect(false, "%s got %.300s", method, line)
	}
	return line
}

// close ends the session, and requires a clean exit.
func (p *peer) close() {
	must(p.in.Close())
	must(p.cmd.Wait())
}

// peakMemory returns the most bytes that the running server has had resident.
func (p *peer) peakMemory() float64 { return residentPeak(p.cmd.Process.Pid) }

// echoParams returns the params of a call to the echo server that, like its
// answer, is about 200 bytes long. Each n gives another.
func echoParams(n int) string {
	return fmt.Sprintf(`{"name":"echo","arguments":{"message":"Item %06d of the quarterly report is ready for review, `+
		`and the summary is in the shared folder as usual."}}`, n)
}
