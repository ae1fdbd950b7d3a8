package fakes_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/fakes"
)

func ExampleSpec_Handler() {
	spec, err := fakes.Load("../scenarios/suite/fakes/docs.yaml")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	server := httptest.NewServer(spec.Handler(ctx))
	defer server.Close()
	defer stop()

	// Any client will do; this one stands for the code under test.
	c, _ := client.NewStreamableHttpClient(server.URL + "/mcp")
	defer c.Close()
	info, err := c.Initialize(ctx, mcp.InitializeRequest{})
	fmt.Println(info.ServerInfo.Name, err)
	// Output: docs <nil>
}
