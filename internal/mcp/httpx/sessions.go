package httpx

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A connection's key is its session id, or starts with one of these, which no
// header can hold.
const (
	modernKey    = "\nmodern"
	statelessKey = "\nstateless"
	sseKey       = "\nsse "
)

var errFull = errors.New("too many sessions are in use")

// known returns the connection that has the key, or answers that there is none.
func (l *Listener) known(x *exchange, key string) *session {
	l.mu.Lock()
	s := l.byKey[key]
	if s != nil {
		s.used = time.Now()
	}
	l.mu.Unlock()
	if s == nil || s.dial() != nil {
		refuse(x.w, http.StatusNotFound, "the session has ended, or never began")
		return nil
	}
	return s
}

// connect returns the connection that has the key, dialling if there is none
// or the key is empty. If it cannot, it answers the request and returns nil.
func (l *Listener) connect(x *exchange, key string) *session {
	s, err := l.admit(key)
	if err != nil {
		refuse(x.w, http.StatusServiceUnavailable, err.Error())
		return nil
	}
	if s.dial() != nil {
		refuse(x.w, http.StatusBadGateway, "the server could not start")
		return nil
	}
	return s
}

func (l *Listener) admit(key string) (*session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return nil, errors.New("the server is shutting down")
	}
	s := l.byKey[key]
	if s == nil {
		if l.inUse() >= cmp.Or(l.MaxSessions, 1000) && !l.evict() {
			return nil, errFull
		}
		s = newSession(l, key == modernKey)
		l.all[s] = true
		l.setKey(s, key)
	}
	s.used = time.Now()
	return s, nil
}

// inUse counts the connections that are not on their way out.
func (l *Listener) inUse() (n int) {
	for _, wanted := range l.all {
		if wanted {
			n++
		}
	}
	return n
}

// evict retires the connection that has been idle for longest, if any is.
func (l *Listener) evict() bool {
	var oldest *session
	for _, s := range l.byKey {
		if s.idle() && (oldest == nil || s.used.Before(oldest.used)) {
			oldest = s
		}
	}
	if oldest != nil {
		l.dismiss(oldest)
	}
	return oldest != nil
}

// setKey gives a connection a key, which whatever had it loses. Like dismiss,
// evict and inUse, it needs l.mu held.
func (l *Listener) setKey(s *session, key string) {
	if key == "" {
		return
	}
	if old := l.byKey[key]; old != nil && old != s {
		l.dismiss(old)
	}
	l.byKey[key], s.key = s, key
}

// dismiss takes no more requests for a connection, and closes it once idle.
func (l *Listener) dismiss(s *session) {
	if l.byKey[s.key] == s {
		delete(l.byKey, s.key)
	}
	if l.all[s] {
		l.all[s] = false
		go s.closeWhenIdle()
	}
}

func (s *session) retire() {
	s.listener.mu.Lock()
	defer s.listener.mu.Unlock()
	s.listener.dismiss(s)
}

func (s *session) rename(key string) {
	s.listener.mu.Lock()
	defer s.listener.mu.Unlock()
	if s.listener.all[s] {
		s.listener.setKey(s, key)
	}
}

func (l *Listener) forget(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.all, s)
	l.dismiss(s)
}

// endAll ends every connection, and waits for as long as a server may take.
func (l *Listener) endAll() {
	l.mu.Lock()
	all := slices.Collect(maps.Keys(l.all))
	l.mu.Unlock()
	for _, s := range all {
		go s.end(stream.EndBy(l.ctx))
	}
	giveUp := time.After(stream.SignalGrace + time.Second)
	for _, s := range all {
		select {
		case <-s.ended:
		case <-giveUp:
			return
		}
	}
}

func (s *session) end(f wire.Frame) {
	if s.dial() == nil {
		s.send(f)
	}
}
