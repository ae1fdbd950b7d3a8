package client

import (
	"context"
	"errors"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Modern reports whether the session is of the stateless era.
func (s *Session) Modern() bool { return s.meta != "" }

// Notify sends a notification without params.
func (s *Session) Notify(method string) { s.send(wire.Frame{Data: wire.NewRequest("", method, "")}) }

// Listen keeps a subscription open until ctx or the session ends, or the server
// refuses it. What it brings goes to Notified.
func (s *Session) Listen(ctx context.Context, filter string) {
	const renewal, pause = 24 * time.Hour, 5 * time.Second
	for {
		ended := s.Do(ctx, Request{Method: "subscriptions/listen", Params: wire.Object("notifications", filter), Timeout: renewal})
		if ended.Error != "" || !errors.Is(s.ended.Wait(ctx, pause), clock.ErrTimeout) {
			return
		}
	}
}
