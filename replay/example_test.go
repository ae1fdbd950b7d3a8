package replay_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/replay"
)

func ExampleFixture_Client() {
	fixture, err := replay.Load("../scenarios/suite/fixtures/memory.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	client, err := fixture.Client(context.Background(), replay.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	search := mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "search_nodes", Arguments: map[string]any{"query": "tea"}}}
	result, err := client.CallTool(context.Background(), search)
	fmt.Println(string(result.RawStructuredContent), err)
	// Output: {"entities":[],"relations":[]} <nil>
}
