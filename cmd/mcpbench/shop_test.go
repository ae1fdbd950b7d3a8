package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const shopTools = `{"tools":[
{"name":"add_item","annotations":{"destructiveHint":false},"inputSchema":{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}}}}},
{"name":"get_item","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","required":["item_id"],"properties":{"item_id":{"type":"string"},"verbose":{"type":"boolean"}}}},
{"name":"search","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","required":["query"],"properties":{"query":{"type":"string"},"limit":{"type":"integer","minimum":0,"maximum":50}}},
 "outputSchema":{"type":"object","properties":{"pages":{"type":"integer"}}}},
{"name":"count","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}}]}`

// A shop is a stateful server on stdio. It has the bugs that the file bugs.txt
// names, and adds the name of each tool that is called to calls.txt.
type shop struct {
	bugs  []string
	items map[string]string
	// till is another id at each start.
	till string
}

func testShop() {
	text, _ := os.ReadFile("bugs.txt") // without the file it has none
	s := shop{bugs: strings.Fields(string(text)), items: map[string]string{}, till: fmt.Sprintf("a1%x", rand.Text()[:8])}
	if s.has("syntax") || s.has("needs-key") && os.Getenv("SHOP_KEY") == "" {
		fmt.Fprintln(os.Stderr, "SyntaxError: the shop cannot open")
		os.Exit(1)
	}
	if s.has("banner") {
		fmt.Println("The shop is open.")
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		request := gjson.Parse(lines.Text())
		id := request.Get("id").Raw
		switch result := s.answer(request.Get("method").Str, request.Get("params")); {
		case id == "" || result == "hang":
		case result == "":
			fmt.Printf("%s\n", wire.NewError(id, -32601, "Method not found", ""))
		default:
			fmt.Printf("%s\n", wire.NewResult(id, gjson.Get(result, "@ugly").Raw))
		}
	}
	if s.has("stays") {
		time.Sleep(time.Hour)
	}
	if s.has("slow-exit") {
		time.Sleep(stream.CloseGrace + time.Second)
	}
}

func (s shop) has(bug string) bool { return slices.Contains(s.bugs, bug) }

func (s shop) answer(method string, params gjson.Result) string {
	switch method {
	case "initialize":
		return `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{},"resources":{}},"serverInfo":{"name":"The Shop","version":"1"}}`
	case "tools/list":
		if s.has("vague-names") {
			return strings.ReplaceAll(shopTools, "item_id", "which")
		}
		if s.has("unmarked") {
			return strings.Replace(shopTools, `"count","annotations":{"readOnlyHint":true}`, `"get_ticket"`, 1)
		}
		return shopTools
	case "prompts/list":
		return fmt.Sprintf(`{"prompts":[{"name":"haggle","arguments":[{"name":"item","required":%t}]}]}`, s.has("stricter-prompt"))
	case "resources/list":
		uri := "shop://hours"
		if s.has("moved-resource") {
			uri = "shop://" + rand.Text()
		}
		return `{"resources":[{"uri":"` + uri + `","name":"hours"}]}`
	case "tools/call":
		log, _ := os.OpenFile("calls.txt", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		defer log.Close()
		fmt.Fprintln(log, params.Get("name").Str)
		return s.call(params.Get("name").Str, params.Get("arguments"))
	}
	return ""
}

func shopError(text string) string {
	return `{"isError":true,"content":[{"type":"text","text":` + wire.Quote("Error executing tool it: "+text) + `}]}`
}

func shopResult(json string) string {
	return `{"content":[{"type":"text","text":` + wire.Quote(json) + `}],"structuredContent":` + json + `}`
}

func (s shop) call(tool string, args gjson.Result) string {
	if s.has("no-database") {
		return shopError("boom")
	}
	switch tool {
	case "add_item":
		id := strings.ToLower(rand.Text())
		s.items[id] = args.Get("name").Str
		return shopResult(wire.Object("id", wire.Quote(id), "given", args.Raw))
	case "get_item":
		name, ok := s.items[args.Get("item_id").Str+args.Get("which").Str]
		switch {
		case !ok:
			return shopError("no such item: " + args.Get("item_id").Raw)
		case s.has("verbose") && args.Get("verbose").Bool():
			return shopError("'NoneType' object has no attribute 'price'")
		}
		return shopResult(wire.Object("name", wire.Quote(name)))
	case "search":
		return s.search(args.Get("query").Str, args.Get("limit").Raw)
	}
	if owner, err := os.ReadFile("owner.txt"); err == nil { // it holds the members of a stored record
		return shopResult(fmt.Sprintf(`{%s,"till_id":%q,"at":%q,"closes":%q}`, bytes.TrimSpace(owner), s.till, time.Now().Format(time.RFC3339), time.Now().AddDate(0, 0, 30).Format(time.RFC3339)))
	}
	if s.has("no-till") {
		return shopError("boom")
	}
	for _, name := range s.items {
		if name == "100%" && s.has("poison") {
			return shopError("string index out of range")
		}
	}
	return shopResult(fmt.Sprintf(`{"items":%d}`, len(s.items)))
}

func (s shop) search(query, limit string) string {
	switch {
	case s.has("crash") && strings.Contains(query, "漢"), s.has("crash-if-invalid") && limit == "51":
		fmt.Fprintln(os.Stderr, "fatal: cannot encode")
		os.Exit(3)
	case s.has("hang") && limit == "50":
		return "hang"
	case s.has("divide") && limit == "0":
		return shopError("division by zero")
	case limit == "0":
		return shopError("ask for at least one")
	case s.has("schema") && limit == "2":
		return shopResult(`{"pages":"two"}`)
	case s.has("print") && query == "":
		fmt.Println("searching for nothing")
	}
	return shopResult(`{"pages":1}`)
}
