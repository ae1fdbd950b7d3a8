package drive

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
)

const (
	poll = 10 * time.Millisecond
	// A host that has not connected within connectWindow of its first turn, or not
	// tried again within retryWindow, is taken to have given a server up.
	connectWindow, retryWindow = 5 * time.Second, 1500 * time.Millisecond
)

const neverConnected = "the host never connected to it"

func (s *HostSession) startLimit(server *config.Server) time.Duration {
	return server.StartTimeout * time.Duration(s.opts.Config.Host.StartAttempts)
}

// settle waits until the host has listed a server's tools, or given it up.
func (s *HostSession) settle(ctx context.Context, server *config.Server) {
	if s.offers.settled[server.Name] {
		return
	}
	for why := ""; ctx.Err() == nil; time.Sleep(poll) {
		switch v, now := s.observer.status(server.Name), s.clock.Now(); {
		case v.Catalog != nil:
		case !v.Connected && !server.Enabled:
			return // the host may yet start it
		case !v.Connected && now > s.openedAt+connectWindow && !s.othersStarting():
			why = neverConnected
		case v.Connected && now > v.ConnectedAt+s.startLimit(server)+retryWindow:
			why = fmt.Sprintf("no tool list within %v", server.StartTimeout)
		case v.Connected && (v.Open == 0 || v.Partial != nil) && now > v.ActiveAt+retryWindow:
		default:
			continue
		}
		s.observer.giveUp(server.Name, s.clock.Now(), why)
		s.offers.settled[server.Name] = true
		return
	}
}

// othersStarting reports whether the host may be holding a server back for others.
func (s *HostSession) othersStarting() bool {
	return slices.ContainsFunc(s.opts.Config.Servers, func(server *config.Server) bool {
		v := s.observer.status(server.Name)
		return v.Starting && v.Open > 0 && s.clock.Now() < v.ConnectedAt+s.startLimit(server)+retryWindow
	})
}
