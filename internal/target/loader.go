package target

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

// A Loader opens configured servers, and keeps each fixture and fake that it opens. The
// zero value is ready, and it is safe for concurrent use.
type Loader struct {
	fixtures cache[*replay.Fixture]
	fakes    cache[*fakes.Spec]
	// checks holds the verdict on each fixture, and checkedBytes the size of them all.
	checks       cache[struct{}]
	checkedBytes atomic.Int64
}

// Check reads the file of a stand-in, and starts nothing.
func (l *Loader) Check(s *config.Server) (err error) {
	switch {
	case s.Replay != "":
		_, err = l.checks.get(s.Replay, l.checkFixture)
	case s.Fake != "":
		_, err = l.fakes.get(s.Fake, fakes.Load)
	}
	return err
}

// checkFixture keeps the first fixtures for their use, and lets the rest be read
// again then, so that a suite's are not all in memory at once.
func (l *Loader) checkFixture(path string) (_ struct{}, err error) {
	const keptBytes = 8 << 20
	_, err = l.Fixture(path)
	if info, _ := os.Stat(path); info != nil && l.checkedBytes.Add(info.Size())-info.Size() > keptBytes {
		l.fixtures.loaders.Delete(path)
	}
	return struct{}{}, err
}

// Fixture returns the fixture at path.
func (l *Loader) Fixture(path string) (*replay.Fixture, error) {
	return l.fixtures.get(path, replay.Load)
}

// Forget lets go of a fixture, which is read again if it is needed again.
func (l *Loader) Forget(path string) {
	l.fixtures.loaders.Delete(path)
	l.checks.loaders.Delete(path)
}

// Open returns the server's back end, with a replay at its recorded timing.
func (l *Loader) Open(s *config.Server, c clock.Clock) (Backend, error) {
	return l.OpenWith(s, c, replay.Options{Timing: 1})
}

// OpenWith is Open with the options for a replay.
func (l *Loader) OpenWith(s *config.Server, c clock.Clock, opts replay.Options) (Backend, error) {
	switch {
	case s.Replay != "":
		fixture, err := l.Fixture(s.Replay)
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
	return OpenIn(s, nil)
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

// OpenIn returns the back end of a configured live server, in a workspace that may be nil.
func OpenIn(s *config.Server, w *Workspace) (Backend, error) {
	b := Backend{Conn: describe(s, trace.Live)}
	launch, err := s.Launch()
	switch {
	case err != nil && !s.Trusted:
		return b, err
	case err == nil:
		b, err = Open(Live{Name: s.Name, Launch: launch, SSE: s.Transport == "sse", Workspace: w})
		NoteReach(&b.Conn, s)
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
