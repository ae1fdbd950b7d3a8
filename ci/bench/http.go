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

	"golang.org/x/sync/errgroup"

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
		callRate(b.listen(mcpbench("replay", "fixture.jsonl", "--repeat", "--listen", ":0")...), 1, echoParams(0)),
		callRate(b.listen(rig.Node(), rig.Module(".bin/aimock"), "-c", "aimock.json", "--host", "127.0.0.1", "-p", "0"), 1, echoParams(0)))
	return []row{{work: "replay over HTTP, calls", unit: perSecond, ours: m[0], against: "aimock", theirs: m[1], atLeast: 2}}
}

// proxiesHTTP counts calls a second through record and serve, with HTTP on both sides.
func proxiesHTTP(b *bench) []row {
	b.write("fake.yaml", "tools: [{name: echo, annotations: {readOnlyHint: true}, replies: [{text: "+cannedAnswer+"}]}]")
	origin := "http://" + b.listen(mcpbench("fake", "fake.yaml", "--listen", ":0")...)
	b.write("remote.yaml", `servers: {s: {url: "`+origin+`/mcp"}}`)
	proxy := b.listen(b.floor("proxy"), origin)
	record := b.listen(mcpbench("record", "--url", origin+"/mcp", "--listen", ":0")...)
	serve := b.listen(mcpbench("serve", "--config", "remote.yaml", "--listen", ":0")...)
	var rows []row
	for _, clients := range []int{1, 16} {
		m := b.medians(
			callRate(proxy, clients, echoParams(0)),
			callRate(record, clients, echoParams(0)),
			callRate(serve, clients, strings.Replace(echoParams(0), "echo", "s__echo", 1)))
		over := fmt.Sprintf(" over HTTP, %d at a time", clients)
		rows = append(rows,
			row{work: "record" + over, unit: perSecond, ours: m[1], against: "reverse proxy", theirs: m[0], atLeast: 0.85},
			row{work: "serve" + over, unit: perSecond, ours: m[2], against: "reverse proxy", theirs: m[0], atLeast: 0.7})
	}
	return rows
}

// callRate opens a session for each client, and counts the calls a second that they make together.
func callRate(address string, clients int, params string) func() float64 {
	const calls = 3200
	peers := make([]*httpPeer, clients)
	for i := range peers {
		peers[i] = dialHTTP(address)
	}
	return func() float64 {
		return calls / timed(func() {
			var group errgroup.Group
			for _, p := range peers {
				group.Go(func() error { return p.call(calls/clients, params) })
			}
			must(group.Wait())
		})
	}
}

// listen starts a server that prints its address, and returns that.
func (b *bench) listen(argv ...string) (address string) {
	output, write, err := os.Pipe()
	must(err)
	cmd := b.command(argv...)
	cmd.Stdout, cmd.Stderr = write, write
	b.background(cmd)
	must(write.Close())
	must(output.SetReadDeadline(time.Now().Add(time.Minute)))
	pattern := regexp.MustCompile(`127\.0\.0\.1:\d+`)
	for lines := bufio.NewReader(output); address == ""; {
		address = pattern.FindString(get(lines.ReadString('\n')))
	}
	must(output.SetReadDeadline(time.Time{}))
	go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the server
	return address
}

// An httpPeer is a session with an HTTP server. Go's own client would cost more
// than either server.
type httpPeer struct {
	conn    net.Conn
	in      *bufio.Reader
	session string
}

func dialHTTP(address string) *httpPeer {
	p := &httpPeer{conn: get(net.Dial("tcp", address))}
	p.in = bufio.NewReader(p.conn)
	get(p.post(`{"jsonrpc":"2.0","id":"hello","method":"initialize","params":` + initializeParams + "}"))
	get(p.post(initializedLine))
	return p
}

// call makes one call so many times, and requires the canned answer to each.
func (p *httpPeer) call(times int, params string) error {
	for id := range times {
		body, err := p.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`, id, params))
		if err != nil {
			return err
		}
		if !bytes.Contains(body, []byte(cannedAnswer)) {
			return fmt.Errorf("a call got %s", body)
		}
	}
	return nil
}

func (p *httpPeer) post(body string) ([]byte, error) {
	_, err := fmt.Fprintf(p.conn, "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\n%sContent-Length: %d\r\n\r\n%s", p.conn.RemoteAddr(), p.session, len(body), body)
	if err != nil {
		return nil, err
	}
	resp, err := http.ReadResponse(p.in, nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if id := resp.Header.Get("Mcp-Session-Id"); p.session == "" && id != "" {
		p.session = "Mcp-Session-Id: " + id + "\r\nMcp-Protocol-Version: 2025-11-25\r\n"
	}
	return io.ReadAll(resp.Body)
}
