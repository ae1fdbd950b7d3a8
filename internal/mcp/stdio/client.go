package stdio

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	mcptransport "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Client returns an initialised mcp-go client of a server in this process. The
// session lasts until the client is closed or ctx ends.
func Client(ctx context.Context, dial wire.Dialer, opts ...client.ClientOption) (*client.Client, error) {
	requests, toServer := io.Pipe()
	replies, toClient := io.Pipe()
	go func() {
		_, err := Serve(ctx, requests, toClient, io.Discard, dial)
		_, _ = requests.CloseWithError(err), toClient.CloseWithError(err) // closing a pipe cannot fail
	}()
	c := client.NewClient(mcptransport.NewIO(replies, toServer, io.NopCloser(strings.NewReader(""))), opts...)
	err := c.Start(ctx)
	if err == nil {
		_, err = c.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "mcpbench", Version: "test"}}})
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}
