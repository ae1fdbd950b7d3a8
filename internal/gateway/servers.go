package gateway

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// maxSets bounds how many times a shared gateway runs each server.
const maxSets = 16

var errClosing = errors.New("mcpbench is closing")

// A serverSet is the servers as they run for the clients with certain
// capabilities. A server may offer other tools to other clients.
type serverSet struct {
	g       *Gateway
	h       *harness.Harness
	servers []*upstream
	// start starts the servers at its first call, and waits for the required ones.
	start func() error
	// users is guarded by the gateway's mutex. Only a probe ever releases a set.
	users int
}

// acquire returns the started servers for clients with these capabilities.
func (g *Gateway) acquire(capabilities string) (*serverSet, error) {
	set, err := g.setFor(capabilities)
	if err != nil {
		return nil, err
	}
	err = set.start()
	if err == nil {
		return set, nil
	}
	set.h.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sets[capabilities] == set {
		delete(g.sets, capabilities) // the next client tries again
	}
	if !g.opts.Shared && g.life.Err() == nil {
		g.failure = err
	}
	return nil, err
}

// release lets a set that nobody else has used be replaced by the next one.
func (g *Gateway) release(set *serverSet) {
	g.mu.Lock()
	defer g.mu.Unlock()
	set.users--
}

func (g *Gateway) setFor(capabilities string) (*serverSet, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch set := g.sets[capabilities]; {
	case g.failure != nil:
		return nil, g.failure
	case g.life.Err() != nil:
		return nil, errClosing
	case set != nil:
		set.users++
		return set, nil
	}
	set, err := g.newSet(capabilities)
	if err != nil {
		return nil, err
	}
	var unused []*serverSet
	for key, other := range g.sets {
		if other.users == 0 {
			unused = append(unused, other)
			delete(g.sets, key)
		}
	}
	if len(g.sets) == maxSets {
		return nil, fmt.Errorf("clients with %d different sets of capabilities are served already", maxSets)
	}
	set.start = sync.OnceValue(func() error {
		for _, other := range unused {
			other.h.Close() // first, as a server may hold a port or a lock
		}
		err := set.h.Start()
		if err == nil && g.beginWork() {
			go set.warnOfIdleDenies()
		}
		return err
	})
	g.sets[capabilities] = set
	return set, nil
}

func (g *Gateway) newSet(capabilities string) (*serverSet, error) {
	set, opts := &serverSet{g: g, users: 1}, g.opts.Harness
	for _, s := range opts.Config.Servers {
		if s.Enabled {
			u := newUpstream(s.Name)
			u.timeout, u.salt = s.CallTimeout, rand.Text()
			set.servers = append(set.servers, u)
		}
	}
	opts.Changed, opts.Notified, opts.Answer = set.changed, set.notified, set.answerBetweenCalls
	opts.Withhold = func(c *trace.Catalog) map[string]trace.Decision {
		withheld := g.malformedTools(c)
		for _, t := range c.Tools {
			// Behind call_tool the host cannot tell such a tool from another.
			if g.opts.Defer && host.AppOnly(t.Get("_meta")) {
				withheld[t.Name] = trace.Decision{Action: policy.Deny, Rule: "its visibility leaves the model out"}
			}
		}
		if g.opts.Harness.Withhold != nil {
			maps.Copy(withheld, g.opts.Harness.Withhold(c))
		}
		return withheld
	}
	err := json.Unmarshal([]byte(capabilities), &opts.Capabilities)
	if err == nil {
		set.h, err = harness.New(g.serversCtx, opts)
	}
	return set, err
}

func (set *serverSet) warnOfIdleDenies() {
	defer set.g.work.Done()
	for _, idle := range set.h.Config.IdleDenies(set.h.Catalogs(set.g.life)...) {
		set.g.warnOnce(idle)
	}
}

func (set *serverSet) server(name string) *upstream {
	return set.servers[slices.IndexFunc(set.servers, func(u *upstream) bool { return u.name == name })]
}

// conns returns the connections that have used the set.
func (set *serverSet) conns() (conns []*conn) {
	for key := range set.g.conns.Range {
		c := key.(*conn)
		if _, used := c.sets.Load(set); used {
			conns = append(conns, c)
		}
	}
	return conns
}

// soleSession returns the set's only client, if that is a legacy one. What a
// server says outside any request can be meant for nobody else.
func (set *serverSet) soleSession() *conn {
	if conns := set.conns(); len(conns) == 1 && conns[0].hello.Load() != nil {
		return conns[0]
	}
	return nil
}
