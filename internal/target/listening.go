package target

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A listeningServer is a program that serves HTTP at its URL. Its first
// connection starts it and the close of its last ends it, and each is told its
// output and its death. One in a workspace outlives a connection that is
// killed, as for an expired session, and so keeps its state.
type listeningServer struct {
	Live
	// mu is held while a process starts.
	mu      sync.Mutex
	process *listeningProcess
}

type listeningProcess struct {
	remote Backend
	signal wire.Sink
	// listening is closed once the port takes connections, and gone once exit is set.
	listening, gone chan struct{}
	exit            wire.Exit

	mu sync.Mutex
	// conns says of each connection whether it still needs the process.
	conns    map[*listeningConn]bool
	stopping bool
}

func (s *listeningServer) dialer(relay bool) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		c := &listeningConn{toClient: toClient, outlivesKill: s.Workspace != nil, ended: make(chan struct{})}
		if err := s.join(ctx, c); err != nil {
			return nil, err
		}
		dial := c.process.remote.Dial
		if relay {
			dial = c.process.remote.Relay
		}
		return c.open(ctx, dial)
	}
}

// join gives a connection the process that runs, or a new one.
func (s *listeningServer) join(ctx context.Context, c *listeningConn) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.process; p != nil {
		p.mu.Lock()
		if !p.stopping {
			c.process, p.conns[c] = p, true
		}
		p.mu.Unlock()
		if c.process != nil {
			return nil
		}
		<-p.gone
	}
	s.process, err = s.start(ctx, c)
	c.process = s.process
	return err
}

func (s *listeningServer) start(ctx context.Context, first *listeningConn) (_ *listeningProcess, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	workspace, finish := s.Workspace.orOwn()
	release := func() {}
	defer func() {
		if err != nil {
			release()
			finish()
		}
	}()
	filled := s.Live
	filled.Launch, err = workspace.fillLaunch(s.Launch)
	if err != nil {
		return nil, err
	}
	p := &listeningProcess{listening: make(chan struct{}), gone: make(chan struct{}), conns: map[*listeningConn]bool{first: true}}
	p.remote.Dial, p.remote.Relay, err = remoteDialers(filled)
	if err != nil {
		return nil, err
	}
	u, _ := url.Parse(filled.URL) // remoteDialers has checked it
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	address := net.JoinHostPort(u.Hostname(), port)
	claimed, err := claimPort(port)
	if err != nil {
		return nil, fmt.Errorf("the port of %s is taken, perhaps by another server that mcpbench started; give each its own, such as ${MCPBENCH_PORT} and ${MCPBENCH_PORT_2}: %w", address, err)
	}
	release = claimed
	if accepts(address) {
		return nil, fmt.Errorf("another program already listens at %s, and would pass for this server; end it, or use ${MCPBENCH_PORT}", address)
	}
	// The process may serve other connections than this one, whose end stops it in time.
	p.signal, err = programOf(stdio.Process{Plain: true, Grace: workspace.Grace})(filled.Launch)(context.WithoutCancel(ctx), func(f wire.Frame) {
		if f.Kind == wire.End {
			release()
			finish()
		}
		p.receive(f)
	})
	if err != nil {
		return nil, err
	}
	go p.awaitPort(address)
	if s.Workspace != nil {
		s.Workspace.onStop(p.stop)
	}
	return p, nil
}

func accepts(address string) bool {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	return conn.LocalAddr().String() != conn.RemoteAddr().String() // a socket may connect to itself
}

// awaitPort has no limit of its own: the client's for a start ends the process.
func (p *listeningProcess) awaitPort(address string) {
	for !accepts(address) {
		select {
		case <-p.gone:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	close(p.listening)
}

// receive takes the output of the process, and then its end.
func (p *listeningProcess) receive(f wire.Frame) {
	p.mu.Lock()
	conns, asked := slices.Collect(maps.Keys(p.conns)), p.stopping
	p.stopping = p.stopping || f.Kind == wire.End
	p.mu.Unlock()
	if f.Kind != wire.End {
		for _, c := range conns {
			c.toClient(f)
		}
		return
	}
	p.exit = *f.Ending()
	if terminated := wire.KilledBy(stream.SIGTERM); asked && p.exit.Code == terminated.Code {
		p.exit.Signal = terminated.Signal // a shell or npm tells of the signal by its status
	}
	p.exit.Forced = asked && p.exit.Signal == stream.SIGKILL
	close(p.gone)
}

// stop ends the process, and waits until it has gone.
func (p *listeningProcess) stop() {
	p.mu.Lock()
	p.stopping = true
	p.mu.Unlock()
	p.signal(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: stream.SIGTERM}})
	<-p.gone
}

// leave takes a connection that has ended. If no other needs the process, and it
// is not to stay, it stops it while the connection still hears its output.
func (p *listeningProcess) leave(c *listeningConn, stay bool) {
	p.mu.Lock()
	p.conns[c] = false
	stop := !stay && !slices.Contains(slices.Collect(maps.Values(p.conns)), true)
	p.stopping = p.stopping || stop
	p.mu.Unlock()
	if stop {
		p.stop()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, c)
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

func closesWithin(ch <-chan struct{}, d time.Duration) bool {
	select {
	case <-ch:
		return true
	case <-time.After(d):
		return false
	}
}
