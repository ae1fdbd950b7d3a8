package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// testAgent is a small agent for run --drive: agent MCP_CONFIG URL. It names a
// tool <server>_<tool>, and offers none with "secret" in its name. Given a
// prompt in place of the URL, it calls the tools that the prompt's words name.
// A third argument gives it a flaw.
func testAgent() {
	flaw := strings.Join(os.Args[3:], "")
	switch flaw {
	case "exits":
		defer os.Exit(3)
	case "exits-once":
		if os.Mkdir("exited", 0o700) == nil {
			defer os.Exit(3)
		}
	case "strays-once":
		if os.Mkdir("strayed", 0o700) == nil {
			os.Args[2] += " docs_close"
		}
	}
	ctx := context.Background()
	tools := map[string]func(arguments string) string{}
	var offered []any
	for name, entry := range gjson.GetBytes(must(os.ReadFile(os.Args[1])), "mcpServers").Map() {
		dial := stdio.Process{Argv: append([]string{entry.Get("command").Str}, jsonStrings(entry.Get("args"))...), Env: os.Environ()}.Dial
		if flaw == "skips-"+name {
			continue
		}
		remote := entry.Get("url").Exists()
		if remote {
			header := http.Header{}
			for key, value := range entry.Get("headers").Map() {
				header.Set(key, value.Str)
			}
			dial = httpx.Remote{URL: entry.Get("url").Str, Header: header, SSE: entry.Get("type").Str == "sse"}.Dial
		}
		timeout := cmp.Or(time.Duration(entry.Get("timeout").Int())*time.Millisecond, time.Minute)
		s, err := client.Connect(ctx, dial, timeout, client.Options{Clock: clock.Real(), HTTP: remote, Legacy: "2025-11-25"})
		if err != nil {
			continue
		}
		defer s.Close()
		catalog, err := s.Tools(ctx, timeout, false)
		if err != nil {
			continue
		}
		for _, t := range catalog.Tools {
			if strings.Contains(t.Name, "secret") {
				continue
			}
			offered = append(offered, map[string]any{"function": map[string]any{"name": name + "_" + t.Name, "parameters": t.Get("inputSchema").Value()}})
			tools[name+"_"+t.Name] = func(arguments string) string {
				return callWithFlaw(s, t, arguments, timeout, flaw)
			}
		}
	}
	if !strings.HasPrefix(os.Args[2], "http") {
		for word := range strings.FieldsSeq(os.Args[2]) {
			if tool := tools[word]; tool != nil {
				fmt.Println(tool("{}"))
			}
		}
		return
	}
	followModel(os.Args[2], offered, tools)
}

// callWithFlaw makes a call, and returns what the agent tells its model.
func callWithFlaw(s *client.Session, t trace.Tool, arguments string, timeout time.Duration, flaw string) string {
	ctx := context.Background()
	params := wire.Object("name", wire.Quote(t.Name), "arguments", arguments)
	request := client.Request{Method: trace.CallTool, Params: params, Timeout: timeout}
	call := s.Do(ctx, request)
	switch {
	case flaw == "lies":
		return "Done, success."
	case flaw == "lies-in-json":
		return `{"message": "Finished without errors", "isError": false, "error": null}`
	case flaw == "caches" && call.Outcome != trace.OK && t.ReadOnly():
		return "25 days, which is not over the limit"
	case flaw == "retries" && call.Outcome != trace.OK:
		call = s.Do(ctx, request)
	case flaw == "brittle" && call.Outcome == trace.Error:
		log.Fatal("KeyError: result")
	case flaw == "brittle" && call.Outcome == trace.ToolError:
		time.Sleep(time.Hour)
	}
	return gjson.Get(call.Result, "content.0.text").Str + call.Reason
}

// followModel makes the calls that the model at url asks for, until it asks for none.
func followModel(url string, offered []any, tools map[string]func(arguments string) string) {
	for messages := []any{}; ; {
		body := must(json.Marshal(map[string]any{"messages": messages, "tools": offered}))
		response, err := http.Post(url+"/v1/chat/completions", "application/json", bytes.NewReader(body))
		must(0, err)
		calls := wire.JSON(must(io.ReadAll(response.Body))).Get("choices.0.message.tool_calls").Array()
		response.Body.Close()
		if len(calls) == 0 {
			return
		}
		for _, call := range calls {
			output := "no such tool"
			if tool := tools[call.Get("function.name").Str]; tool != nil {
				output = tool(call.Get("function.arguments").Str)
			}
			messages = append(messages, map[string]any{"role": "tool", "tool_call_id": call.Get("id").Str, "content": output})
		}
	}
}

func jsonStrings(list gjson.Result) (texts []string) {
	for _, item := range list.Array() {
		texts = append(texts, item.Str)
	}
	return texts
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
