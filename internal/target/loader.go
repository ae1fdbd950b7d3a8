package target

import (
	"context"
	"errors"
	"sync"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

// A Loader opens configured servers, and reads each fixture and fake once. The
// zero value is ready, and it is safe for concurrent use.
type Loader struct {
	fixtures cache[*replay.Fixture]
	fakes    cache[*fakes.Spec]
}

// Check reads the file of a stand-in, and starts nothing.
func (l *Loader) Check(s *config.Server) (err error) {
	switch {
	case s.Replay != "":
		_, err = l.fixtures.get(s.Replay, replay.Load)
	case s.Fake != "":
		_, err = l.fakes.get(s.Fake, fakes.Load)
	}
	return err
}

// Incomplete says why the fixture of a replayed server may lack its end, if it may.
func (l *Loader) Incomplete(s *config.Server) string {
	if s.Replay == "" {
		return ""
	}
	fixture, err := l.fixtures.get(s.Replay, replay.Load)
	if err != nil {
		return ""
	}
	return fixture.Incomplete()
}

// Forget makes the loader read a fixture again.
func (l *Loader) Forget(path string) { l.fixtures.loaders.Delete(path) }

// Open returns the server's back end, with a replay at its recorded timing.
func (l *Loader) Open(s *config.Server, c clock.Clock) (Backend, error) {
	return l.OpenWith(s, c, replay.Options{Timing: 1})
}

// OpenWith is Open with the options for a replay.
func (l *Loader) OpenWith(s *config.Server, c clock.Clock, opts replay.Options) (Backend, error) {
	switch {
	case s.Replay != "":
		fixture, err := l.fixtures.get(s.Replay, replay.Load)
		if err != nil {
			return Backend{}, err
		}
		return Replay(s, fixture, c, opts), nil
	case s.Fake != "":
		spec, err := l.fakes.get(s.Fake, fakes.Load)
		if err != nil {
			return Backend{}, err
		}
		return Fake(s, spec, c), nil
	case s.Locked != nil && s.Locked.Incomplete != "":
		return Backend{Conn: describe(s, trace.Fake), Dial: refuse(errors.New(s.Locked.Incomplete))}, nil
	case s.Locked != nil:
		return Fake(s, fakes.StandIn(s.Locked), c), nil
	}
	return openConfigured(s)
}

// Replay returns a back end that answers for the server from a fixture.
func Replay(s *config.Server, f *replay.Fixture, c clock.Clock, opts replay.Options) Backend {
	return Backend{Conn: describe(s, trace.Replay), Dial: f.Server(c, opts).Dial}
}

// Fake returns a back end that answers for the server as spec declares.
func Fake(s *config.Server, spec *fakes.Spec, c clock.Clock) Backend {
	return Backend{Conn: describe(s, trace.Fake), Dial: spec.Server(c).Dial}
}

func describe(s *config.Server, kind trace.Backend) trace.Conn {
	return trace.Conn{Server: s.Name, Backend: kind, Transport: s.Transport}
}

func openConfigured(s *config.Server) (Backend, error) {
	b := Backend{Conn: describe(s, trace.Live)}
	launch, err := s.Launch()
	switch {
	case err != nil && !s.Trusted:
		return b, err
	case err == nil:
		b, err = Open(Live{Name: s.Name, Launch: launch, SSE: s.Transport == "sse"})
	}
	if err != nil {
		// To a host, a missing variable is one server that fails to start.
		b.Dial = refuse(err)
		b.Relay = b.Dial
	}
	return b, nil
}

func refuse(err error) wire.Dialer {
	return func(context.Context, wire.Sink) (wire.Sink, error) { return nil, err }
}

// Known returns, as NAME=value, what the live servers are started with. A
// redactor must have these before any of them starts.
func Known(cfg *config.Config) []string {
	var known []string
	for _, s := range cfg.Servers {
		if s.Enabled && s.Live() {
			launch, _ := s.Launch() // one that cannot launch is given nothing
			known = append(known, launch.Known...)
		}
	}
	return known
}

type cache[T any] struct{ loaders sync.Map }

func (c *cache[T]) get(path string, load func(string) (T, error)) (T, error) {
	once, _ := c.loaders.LoadOrStore(path, sync.OnceValues(func() (T, error) { return load(path) }))
	return once.(func() (T, error))()
}
