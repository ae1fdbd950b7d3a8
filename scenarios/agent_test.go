package scenarios_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/bridge"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// programs are what the test binary can be, by its first argument.
var programs = map[string]func(args []string){
	"server": beServer,
	"agent":  beAgent,
	bridge.Command: func(args []string) {
		os.Exit(must(bridge.Run(context.Background(), args[0], args[1], os.Stdin, os.Stdout, os.Stderr)).Code)
	},
}

// beServer answers on stdio as the server in that condition does.
func beServer(args []string) {
	c := conditions[args[0]]
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		msgs, _ := wire.Parse(lines.Bytes())
		switch m := msgs[0]; {
		case m.Type != wire.Request:
		case m.Method == c.diesAt:
			os.Exit(1)
		case c.results()[m.Method] != "":
			fmt.Printf("%s\n", wire.NewResult(m.ID, c.results()[m.Method]))
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"unknown"}}`+"\n", m.ID)
		}
	}
}

// beAgent is a host with the one server docs: agent MCP_CONFIG URL.
func beAgent(args []string) {
	ctx := context.Background()
	entry := gjson.GetBytes(must(os.ReadFile(args[0])), "mcpServers.docs")
	server := stdio.Process{Argv: []string{entry.Get("command").Str}, Env: os.Environ()}
	for _, arg := range entry.Get("args").Array() {
		server.Argv = append(server.Argv, arg.Str)
	}
	offered := []any{map[string]any{"function": map[string]any{"name": "shell"}}}
	session, err := client.Connect(ctx, server.Dial, time.Minute, client.Options{Clock: clock.Real(), Legacy: "2025-11-25"})
	if err == nil {
		defer session.Close()
		for _, t := range must(session.Tools(ctx, time.Minute, false)).Tools {
			offered = append(offered, map[string]any{"function": map[string]any{"name": "docs_" + t.Name, "parameters": t.Get("inputSchema").Value()}})
		}
	}
	for messages := []any{}; ; {
		body := must(json.Marshal(map[string]any{"messages": messages, "tools": offered}))
		response, err := http.Post(args[1]+"/v1/chat/completions", "application/json", bytes.NewReader(body))
		must(0, err)
		call := gjson.GetBytes(must(io.ReadAll(response.Body)), "choices.0.message.tool_calls.0")
		response.Body.Close()
		if !call.Exists() {
			return
		}
		output := "no such tool"
		if len(offered) > 1 {
			params := trace.Params(trace.CallTool, call.Get("function.name").Str[len("docs_"):], call.Get("function.arguments").Str)
			made := session.Do(ctx, client.Request{Method: trace.CallTool, Params: params, Timeout: time.Minute})
			output = gjson.Get(made.Result, "content.0.text").Str + made.Reason
		}
		messages = append(messages, map[string]any{"role": "tool", "tool_call_id": call.Get("id").Str, "content": output})
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
