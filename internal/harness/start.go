package harness

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func (s *server) start() {
	if slots := s.h.startSlots; slots != nil && s.backend.Conn.Command != nil {
		slots <- struct{}{}
		defer func() { <-slots }()
	}
	s.note(trace.Starting, "")
	as := s.h.Config.Host
	err := s.connect("")
	attempts := as.StartAttempts
	if as.Fallback != "" && errors.Is(err, client.ErrNotStarted) {
		attempts = max(attempts, 2)
	}
	for attempt := 1; err != nil && attempt < attempts && s.h.startCtx.Err() == nil; attempt++ {
		err = s.connect(as.Fallback)
	}
	if err != nil {
		s.h.mu.Lock()
		defer s.h.mu.Unlock()
		s.fail(trace.StartFailed, err.Error())
	}
}

// connect makes one attempt: spawn, handshake and listing, in one time limit.
// Revision, if set, is the one to open with.
func (s *server) connect(revision string) error {
	if s.backendErr != nil {
		return s.backendErr
	}
	h, conn := s.h, 0
	var faults func(wire.Dialer) wire.Dialer
	if h.Faults != nil {
		faults = h.Faults(s.cfg.Name)
	}
	dial := func(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
		var tapped wire.Dialer
		conn, tapped = h.Log.Open(s.backend.Conn, s.backend.Dial, faults)
		return tapped(h.serverCtx, toClient)
	}
	deadline := h.Clock.Now() + s.cfg.StartTimeout
	session, err := client.Connect(h.startCtx, dial, s.cfg.StartTimeout, s.clientOptions(revision))
	if err != nil {
		return err
	}
	if err := h.checkGreeting(session.Greeting); err != nil {
		session.Kill("the start failed")
		return err
	}
	if !h.Config.Host.IgnoresListChanged {
		session.WatchTools()
	}
	catalog, err := s.list(session, deadline-h.Clock.Now())
	if h.Config.Host.RejectsEndlessList && strings.HasPrefix(catalog.Incomplete, client.Endless) {
		err = errors.New(catalog.Incomplete)
	}
	unlisted := errors.Is(err, client.ErrNotRecorded)
	if err != nil && !unlisted {
		session.Kill("the start failed")
		return err
	}

	h.mu.Lock()
	if s.ended != nil {
		defer h.mu.Unlock()
		return errors.New("the server ended as it started: " + s.ended.String())
	}
	restarted := s.failures > 0
	s.session, s.conn, s.unlisted = session, conn, unlisted
	if !mcp.IsModernProtocol(session.Info.ProtocolVersion) {
		s.legacy = session.Info.ProtocolVersion
	}
	s.note(trace.Ready, "")
	s.offer(catalog)
	h.mu.Unlock()
	if restarted {
		h.changed()
	}
	s.awaitRootsTaken()
	return nil
}

func (s *server) clientOptions(revision string) client.Options {
	h := s.h
	h.mu.Lock()
	defer h.mu.Unlock()
	s.ended = nil
	opts := client.Options{
		Clock: h.Clock, Legacy: h.Config.Host.Legacy, HTTP: s.cfg.Transport != "stdio",
		SilentTimeout: h.Config.Host.SilentTimeout, ReadsMalformed: h.Config.Host.ReadsMalformed, Capabilities: h.Capabilities,
		WaitsOnBrokenStream: h.Config.Host.WaitsOnBrokenStream, Notified: s.notified, Ended: s.down,
	}
	if h.Answer != nil {
		opts.Answer = h.Answer(s.cfg.Name)
	}
	if h.StandsForHost && h.Config.Host.Capabilities != "" {
		s.speakAsHost(&opts)
	}
	if h.StandsForHost && s.cfg.Transport == config.SSE {
		opts.Legacy = cmp.Or(h.Config.Host.Fallback, opts.Legacy)
	} else if h.StandsForHost && opts.HTTP {
		opts.Legacy = cmp.Or(h.Config.Host.RemoteLegacy, opts.Legacy)
	}
	opts.Legacy, opts.LastID = cmp.Or(s.legacy, s.backend.Resumed.Legacy, revision, opts.Legacy), s.backend.Resumed.LastID
	return opts
}
