// Command windows is an MCP server whose one tool returns the server's own
// arguments. Given --leave, it first starts a child that outlives it, and which
// holds the file child.txt open, as Windows then refuses to delete that. Given
// --host, it starts the server in .mcp.json, directly and then through cmd.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"
)

func main() {
	switch {
	case slices.Contains(os.Args, "--child"):
		held, err := os.Create("child.txt")
		check(err)
		defer held.Close()
		time.Sleep(time.Minute)
		return
	case slices.Contains(os.Args, "--gone"):
		for try := 0; os.Remove("child.txt") != nil; try++ {
			if try == 100 {
				log.Fatal("the child is still there")
			}
			time.Sleep(100 * time.Millisecond)
		}
		return
	case slices.Contains(os.Args, "--host"):
		host()
		return
	case slices.Contains(os.Args, "--leave"):
		self, err := os.Executable()
		check(err)
		check(exec.Command(self, "--child").Start())
		for _, err := os.Stat("child.txt"); err != nil; _, err = os.Stat("child.txt") {
			time.Sleep(10 * time.Millisecond)
		}
	}
	s := server.NewMCPServer("windows", "1.0.0")
	s.AddTool(mcp.NewTool("arguments", mcp.WithReadOnlyHintAnnotation(true)), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, err := json.Marshal(os.Args[1:])
		return mcp.NewToolResultText(string(text)), err
	})
	check(server.ServeStdio(s))
}

func host() {
	text, err := os.ReadFile(".mcp.json")
	check(err)
	entry := gjson.GetBytes(text, "mcpServers.words")
	direct := exec.Command(entry.Get("command").Str)
	for _, arg := range entry.Get("args").Array() {
		direct.Args = append(direct.Args, arg.Str)
	}
	for _, cmd := range []*exec.Cmd{direct, exec.Command("cmd", "/c", "mcpbench", "record", "--", "server")} {
		cmd.Stdin, cmd.Stderr = strings.NewReader("\n"), os.Stderr
		check(cmd.Run())
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
