package httpx

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A connection's key is its session id, or starts with one of these, which no
// header can hold.
const (
	modernKey    = "\nmodern"
	statelessKey = "\nstateless"
	sseKeyPrefix = "\nsse "
)

// A connPool holds the connections that a Listener or a Proxy has dialled.
type connPool struct {
	ctx    context.Context
	cancel func()
	dial   wire.Dialer
	stderr *stream.StderrQueue
	limit  int

	mu    sync.Mutex
	byKey map[string]*serverConn
	// inUse holds every connection that has not ended, as false once it is retired.
	inUse map[*serverConn]bool
}

// newConnPool takes a nil stderr and a limit of zero for the defaults.
func newConnPool(ctx context.Context, dial wire.Dialer, stderr io.Writer, limit int) *connPool {
	ctx, cancel := context.WithCancel(ctx)
	return &connPool{
		ctx: ctx, cancel: cancel, dial: dial, stderr: stream.NewStderrQueue(cmp.Or(stderr, io.Discard)), limit: cmp.Or(limit, 1000),
		byKey: map[string]*serverConn{}, inUse: map[*serverConn]bool{},
	}
}

// A runFunc gives the server an exchange, and returns when the response is over.
type runFunc func(*serverConn, *exchange)

// serve runs an exchange on the connection that has the key, dialling if there
// is none or the key is empty.
func (p *connPool) serve(x *exchange, key string, run runFunc) {
	c, err := p.admit(key)
	if err != nil {
		refuse(x.w, http.StatusServiceUnavailable, err.Error())
		return
	}
	if err := c.dial(); err != nil {
		refuse(x.w, http.StatusBadGateway, "the server could not start")
		return
	}
	run(c, x)
	// A connection that nobody can name is of no more use.
	if x.endpoint != "" || x.opensSession() && !x.succeeded() {
		p.retire(c)
	}
}

// serveSSE serves the stream of an HTTP+SSE session, which lasts as long.
func (p *connPool) serveSSE(x *exchange, run runFunc) {
	id := rand.Text()
	x.endpoint = messagePath + "?sessionId=" + id
	p.serve(x, sseKeyPrefix+id, run)
}

// serveKnown runs an exchange on the connection that has the key, or answers that there is none.
func (p *connPool) serveKnown(x *exchange, key string, run runFunc) {
	p.mu.Lock()
	c := p.byKey[key]
	if c != nil {
		c.lastUsed = time.Now()
	}
	p.mu.Unlock()
	if c == nil || c.dial() != nil {
		refuse(x.w, http.StatusNotFound, "the session has ended, or never began")
		return
	}
	run(c, x)
}

func (p *connPool) admit(key string) (*serverConn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil, errors.New("the server is shutting down")
	}
	c := p.byKey[key]
	if c == nil {
		if err := p.makeRoomLocked(); err != nil {
			return nil, err
		}
		c = newServerConn(p, key == modernKey)
		p.inUse[c] = true
		p.setKeyLocked(c, key)
	}
	c.lastUsed = time.Now()
	return c, nil
}

// makeRoomLocked retires the connection that has been idle for longest, if the pool is full.
func (p *connPool) makeRoomLocked() error {
	count := 0
	for _, inUse := range p.inUse {
		if inUse {
			count++
		}
	}
	if count < p.limit {
		return nil
	}
	var oldest *serverConn
	for _, c := range p.byKey {
		if len(c.exchanges()) == 0 && (oldest == nil || c.lastUsed.Before(oldest.lastUsed)) {
			oldest = c
		}
	}
	if oldest == nil {
		return errors.New("too many sessions are in use")
	}
	p.retireLocked(oldest)
	return nil
}

// rename gives a connection that is in use a key, which whatever had it loses.
func (p *connPool) rename(c *serverConn, key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inUse[c] {
		p.setKeyLocked(c, key)
	}
}

func (p *connPool) setKeyLocked(c *serverConn, key string) {
	if key == "" {
		return
	}
	if old := p.byKey[key]; old != nil && old != c {
		p.retireLocked(old)
	}
	p.byKey[key], c.key = c, key
}

// retire takes no more requests for a connection, and closes it once it is idle.
func (p *connPool) retire(c *serverConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(c)
}

func (p *connPool) retireLocked(c *serverConn) {
	if p.byKey[c.key] == c {
		delete(p.byKey, c.key)
	}
	if p.inUse[c] {
		p.inUse[c] = false
		go c.closeWhenIdle()
	}
}

// remove forgets a connection that has ended.
func (p *connPool) remove(c *serverConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.inUse, c)
	p.retireLocked(c)
}

// close ends every connection, and waits for as long as a server may take.
func (p *connPool) close() {
	defer p.stderr.Close()
	p.cancel()
	p.mu.Lock()
	all := slices.Collect(maps.Keys(p.inUse))
	p.mu.Unlock()
	for _, c := range all {
		go c.sendEnd(stream.EndBy(p.ctx))
	}
	giveUp := time.After(stream.SignalGrace + time.Second)
	for _, c := range all {
		select {
		case <-c.ended:
		case <-giveUp:
			return
		}
	}
}
