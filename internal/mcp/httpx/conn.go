package httpx

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A serverConn is one connection of a pool, with its open exchanges.
type serverConn struct {
	pool *connPool
	// shared marks the connection of all modern clients.
	shared bool
	// dial dials at its first call, and sets send.
	dial func() error
	send wire.Sink
	// joinAndRoute gives route whole lines.
	joinAndRoute wire.Sink
	ended        chan struct{}
	// key and lastUsed are guarded by the pool's mutex.
	key      string
	lastUsed time.Time

	mu         sync.Mutex
	lastNumber uint64
	open       []*exchange // oldest first
	requests   wire.InFlight[*exchange]
	// backlog holds what the server said while no stream was open.
	backlog []wire.Frame
	closing bool
	exit    *wire.Exit
}

func newServerConn(p *connPool, shared bool) *serverConn {
	c := &serverConn{pool: p, shared: shared, ended: make(chan struct{})}
	c.joinAndRoute = wire.Join(c.route)
	c.dial = sync.OnceValue(func() (err error) {
		c.send, err = p.dial(p.ctx, c.receive)
		if err != nil {
			p.stderr.Write([]byte("mcpbench: the server could not start: " + err.Error() + "\n"))
			c.receive(wire.Frame{Kind: wire.End})
		}
		return err
	})
	return c
}

// add numbers an exchange and gives its request to the server. The caller
// removes it once the response is over.
func (c *serverConn) add(x *exchange) {
	c.mu.Lock()
	c.lastNumber++
	x.number, c.open = c.lastNumber, append(c.open, x)
	addRequests(&c.requests, x.number, x.msgs, x)
	exit := c.exit
	c.mu.Unlock()
	if exit != nil {
		x.serverEnded(exit)
		return
	}
	c.send(x.frame())
}

// wait returns when the response is over, or the client has hung up, which the server is told.
func (c *serverConn) wait(x *exchange) (hungUp bool) {
	select {
	case <-x.done:
	case <-x.r.Context().Done():
		hungUp = x.close()
	}
	if hungUp {
		c.send(wire.Frame{Kind: wire.Done, Exchange: x.number})
	}
	return hungUp
}

func (c *serverConn) remove(x *exchange) {
	c.mu.Lock()
	c.open = slices.DeleteFunc(c.open, func(open *exchange) bool { return open == x })
	c.requests.RemoveOn(x.number)
	last := c.closing && len(c.open) == 0
	c.closing = c.closing && !last
	c.mu.Unlock()
	if last {
		go c.sendEnd(wire.Frame{Kind: wire.End})
	}
}

// listenOn makes a GET the stream for what belongs to no request, and returns what was held for one.
func (c *serverConn) listenOn(x *exchange) (backlog []wire.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	backlog, c.backlog, x.listening = c.backlog, nil, true
	return backlog
}

func (c *serverConn) closeWhenIdle() {
	c.mu.Lock()
	busy := len(c.open) > 0
	c.closing = busy
	c.mu.Unlock()
	if !busy {
		c.sendEnd(wire.Frame{Kind: wire.End})
	}
}

// sendEnd waits for a dial that is under way.
func (c *serverConn) sendEnd(f wire.Frame) {
	if err := c.dial(); err == nil {
		c.send(f)
	}
}

func (c *serverConn) serverEnded(exit *wire.Exit) {
	c.mu.Lock()
	again := c.exit != nil
	c.exit = exit
	c.mu.Unlock()
	if again {
		return
	}
	c.pool.remove(c)
	for _, x := range c.exchanges() {
		x.serverEnded(exit)
	}
	close(c.ended)
}

func (c *serverConn) exchanges() []*exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.open)
}

// numbered returns the open exchange with a number, or nil.
func (c *serverConn) numbered(number uint64) *exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, found := slices.BinarySearchFunc(c.open, number, func(x *exchange, n uint64) int { return cmp.Compare(x.number, n) })
	if !found {
		return nil
	}
	return c.open[i]
}

// dropCancelled stops waiting for the requests that x cancels, and returns the
// exchanges that then await no reply.
func (c *serverConn) dropCancelled(x *exchange) (emptied []*exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, request := range c.requests.GivenUp(&wire.Frame{Exchange: x.number}, x.msgs) {
		c.requests.Remove(request)
		if c.requests.FirstOn(request.Exchange) == nil {
			emptied = append(emptied, request.Value)
		}
	}
	return emptied
}
