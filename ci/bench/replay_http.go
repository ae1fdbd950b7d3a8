package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/ci/rig"
)

const cannedAnswer = "25 days"

// replayHTTP counts calls a second, one at a time on one kept-alive connection.
func replayHTTP(b *bench) []row {
	b.write("fixture.jsonl", `{"format":"mcpbench-fixture","version":1}
{"request":{"method":"tools/call","params":`+echoParams(0)+`}}
{"reply":{"result":{"content":[{"type":"text","text":"`+cannedAnswer+`"}]}}}
`)
	b.write("aimock.json", `{"mcp":{"tools":[{"name":"echo","inputSchema":{"type":"object"},"result":"`+cannedAnswer+`"}]}}`)
	m := b.medians(
		b.dialHTTP(mcpbench("replay", "fixture.jsonl", "--repeat", "--listen", ":0")...).rate(echoParams(0)),
		b.dialHTTP(rig.Node(), rig.Module(".bin/aimock"), "-c", "aimock.json", "--host", "127.0.0.1", "-p", "0").rate(echoParams(0)))
	return []row{{work: "replay over HTTP, calls", unit: perSecond, ours: m[0], against: "aimock", theirs: m[1], atLeast: 2}}
}

// proxiesHTTP counts calls a second through record and serve, with HTTP on both sides.
func proxiesHTTP(b *bench) []row {
	b.write("fake.yaml", "tools: [{name: echo, annotations: {readOnlyHint: true}, replies: [{text: "+cannedAnswer+"}]}]")
	fake := b.dialHTTP(mcpbench("fake", "fake.yaml", "--listen", ":0")...)
	url := "http://" + fake.conn.RemoteAddr().String() + "/mcp"
	b.write("remote.yaml", `servers: {s: {url: "`+url+`"}}`)
	m := b.medians(
		fake.rate(echoParams(0)),
		b.dialHTTP(mcpbench("record", "--url", url, "--listen", ":0")...).rate(echoParams(0)),
		b.dialHTTP(mcpbench("serve", "--config", "remote.yaml", "--listen", ":0")...).rate(strings.Replace(echoParams(0), "echo", "s__echo", 1)))
	return []row{
		{work: "record over HTTP, calls", unit: perSecond, ours: m[1], against: "the fake itself", theirs: m[0]},
		{work: "serve over HTTP, calls", unit: perSecond, ours: m[2], against: "the fake itself", theirs: m[0]},
	}
}

func (p *httpPeer) rate(params string) func() float64 {
	const calls = 3000
	return func() float64 {
		return calls / timed(func() {
			for id := range calls {
				body := p.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`, id, params))
				if !bytes.Contains(body, []byte(cannedAnswer)) {
					expect(false, "a call got %s", body)
				}
			}
		})
	}
}

// An httpPeer is a session with an HTTP server. Go's own client would cost more
// than either server.
type httpPeer struct {
	conn    net.Conn
	in      *bufio.Reader
	session string
}

// dialHTTP starts a server that prints its URL, and opens a session with it.
func (b *bench) dialHTTP(argv ...string) *httpPeer {
	output, write, err := os.Pipe()
	must(err)
	cmd := b.command(argv...)
	cmd.Stdout, cmd.Stderr = write, write
	b.background(cmd)
	must(write.Close())
	must(output.SetReadDeadline(time.Now().Add(time.Minute)))
	address, pattern := "", regexp.MustCompile(`127\.0\.0\.1:\d+`)
	for lines := bufio.NewReader(output); address == ""; {
		address = pattern.FindString(get(lines.ReadString('\n')))
	}
	must(output.SetReadDeadline(time.Time{}))
	go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the server

	p := &httpPeer{conn: get(net.Dial("tcp", address))}
	p.in = bufio.NewReader(p.conn)
	p.post(`{"jsonrpc":"2.0","id":"hello","method":"initialize","params":` + initializeParams + "}")
	p.post(initializedLine)
	return p
}

func (p *httpPeer) post(body string) []byte {
	get(fmt.Fprintf(p.conn, "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\n%sContent-Length: %d\r\n\r\n%s", p.conn.RemoteAddr(), p.session, len(body), body))
	resp, err := http.ReadResponse(p.in, nil)
	must(err)
	defer resp.Body.Close()
	if id := resp.Header.Get("Mcp-Session-Id"); p.session == "" && id != "" {
		p.session = "Mcp-Session-Id: " + id + "\r\nMcp-Protocol-Version: 2025-11-25\r\n"
	}
	return get(io.ReadAll(resp.Body))
}
