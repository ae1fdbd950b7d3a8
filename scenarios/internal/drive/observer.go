package drive

import (
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An observer passes a session's events on, and follows in them what the host
// does with each server. It is safe for concurrent use.
type observer struct {
	mu      sync.Mutex
	deriver *trace.Deriver
	servers []*config.Server
	// calls are the host's calls in order, ended or not.
	calls []*trace.Call
}

func newObserver(servers []*config.Server, write func(trace.Event)) *observer {
	o := &observer{servers: servers}
	o.deriver = trace.NewDeriver(trace.Hooks{Write: write, Started: func(c *trace.Call) {
		if trace.IsCall(c.Method) {
			o.calls = append(o.calls, c)
		}
	}})
	return o
}

func (o *observer) write(e trace.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.deriver.Add(&e)
}

func (o *observer) status(server string) trace.ServerStatus {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.deriver.Status(server)
}

func (o *observer) giveUp(server string, at time.Duration, why string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.deriver.GiveUp(server, at, why)
}

// listings counts the tool lists that the host has completed.
func (o *observer) listings() (n int) {
	for _, server := range o.servers {
		n += o.status(server.Name).Listings
	}
	return n
}

func (o *observer) callCount() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.calls)
}

// callsAfter returns all but the first n calls, as they stand. One still in flight has no outcome.
func (o *observer) callsAfter(n int) []trace.Call {
	o.mu.Lock()
	defer o.mu.Unlock()
	calls := make([]trace.Call, 0, len(o.calls)-n)
	for _, c := range o.calls[n:] {
		calls = append(calls, *c)
	}
	return calls
}
