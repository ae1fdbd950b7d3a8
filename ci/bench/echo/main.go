// Command echo is a small MCP server on stdio, the floor of the benchmarks.
// Its tool echo returns its message, and text returns size bytes of prose. Given
// the argument exit, either crashes with that status.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
)

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments struct {
			Message json.RawMessage
			Size    int
			Exit    int
		}
	}
}

const (
	hello = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1.0.0"}}`
	tools = `{"tools":[
{"name":"echo","description":"Return the message.","annotations":{"readOnlyHint":true},
"inputSchema":{"type":"object","properties":{"message":{"type":"string"}}}},
{"name":"text","description":"Return prose of a size.","annotations":{"readOnlyHint":true},
"inputSchema":{"type":"object","properties":{"size":{"type":"integer"}}}}]}`
)

func main() {
	in, out := bufio.NewReader(os.Stdin), bufio.NewWriterSize(os.Stdout, 64<<10)
	texts := map[int][]byte{}
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		var r request
		if json.Unmarshal(line, &r) != nil || r.ID == nil {
			continue
		}
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,`, r.ID)
		switch args := r.Params.Arguments; r.Method {
		case "initialize":
			_, _ = out.WriteString(`"result":` + hello)
		case "tools/list":
			_, _ = out.WriteString(`"result":` + strings.ReplaceAll(tools, "\n", ""))
		case "ping":
			_, _ = out.WriteString(`"result":{}`)
		case "tools/call":
			if args.Exit != 0 {
				os.Exit(args.Exit)
			}
			text := args.Message
			if text == nil {
				if texts[args.Size] == nil {
					texts[args.Size] = prose(args.Size)
				}
				text = texts[args.Size]
			}
			_, _ = out.WriteString(`"result":{"content":[{"type":"text","text":`)
			_, _ = out.Write(text)
			_, _ = out.WriteString(`}]}`)
		default:
			_, _ = out.WriteString(`"error":{"code":-32601,"message":"method not found"}`)
		}
		_, _ = out.WriteString("}\n")
		if out.Flush() != nil {
			return
		}
	}
}

// prose returns a JSON string of at least size bytes, as varied as a document.
func prose(size int) []byte {
	words := strings.Fields(`the of and a to in is that for it with as was on be at by this from or an not which
		request server client handbook holiday quarterly report, review. folder summary value error: status 2026-03-14
		index.html src/main.go https://example.com/docs (see below) \"quoted\" 1,024 42 end.\n\n item\n`)
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte(`"`)
	for len(text) < size {
		text = append(append(text, words[random.IntN(len(words))]...), ' ')
	}
	return append(text, '"')
}
