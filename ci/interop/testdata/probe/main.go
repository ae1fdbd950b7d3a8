// Command probe is an MCP server whose tools report what it is allowed to do.
// It ignores the end of its input and SIGTERM, so it has to be killed.
package main

import (
	"context"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	signal.Ignore(syscall.SIGTERM, os.Interrupt)
	s := server.NewMCPServer("probe", "1.0.0")
	for name, try := range map[string]func(string) (string, error){
		"env":   func(name string) (string, error) { return os.Getenv(name) + ";", nil },
		"write": func(path string) (string, error) { return "written", os.WriteFile(path, nil, 0o600) },
		"read": func(path string) (string, error) {
			text, err := os.ReadFile(path)
			return string(text), err
		},
		"dial": func(address string) (string, error) {
			_, err := net.DialTimeout("tcp", address, 5*time.Second)
			return "connected", err
		},
	} {
		tool := mcp.NewTool(name, mcp.WithString("at"))
		s.AddTool(tool, func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := try(r.GetString("at", ""))
			if err != nil {
				return mcp.NewToolResultError(err.Error()), nil
			}
			return mcp.NewToolResultText(text), nil
		})
	}
	_ = server.NewStdioServer(s).Listen(context.Background(), os.Stdin, os.Stdout)
	time.Sleep(10 * time.Minute)
}
