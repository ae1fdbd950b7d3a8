package target

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Pool keeps a program running from one session to the next, for one session at
// a time. It is safe for concurrent use.
type Pool struct {
	// ctx bounds the programs.
	ctx context.Context

	mu   sync.Mutex
	idle []*keptServer
}

// NewPool returns an empty pool, whose programs end with ctx or at Close.
func NewPool(ctx context.Context) *Pool { return &Pool{ctx: ctx} }

// A Borrower is a session that uses a pool.
type Borrower struct {
	// Client stands for all that the session tells a server of itself. Only alike sessions share one.
	Client string
	// Workspace is the session's. What it borrowed and never dialled goes back when that stops.
	Workspace *Workspace
	// Reused is told of each server that an earlier session has used.
	Reused func(server string)
	// Crashed is told if a server that this session was the last to use fails afterwards.
	Crashed func(server string, exit wire.Exit, stderr string)
}

// Resumed tells a client how to go on with a program that an earlier client opened.
type Resumed struct {
	// Legacy is the revision that was agreed, if it opens with initialize.
	Legacy string
	// LastID is the largest request id so far, as none may come twice.
	LastID uint64
}

// Identity is the same for the entries that start the same program in the same
// way. It is empty for a server that starts none.
func Identity(s *config.Server) string {
	launch, err := s.Launch()
	if err != nil || !s.Live() || len(launch.Argv) == 0 && launch.Image == "" {
		return ""
	}
	identity, _ := json.Marshal([]any{s.Name, s.Transport, commandOf(launch), launch.Dir, launch.Env, launch.URL, launch.Header}) // all is text
	return string(identity)
}

// Open is OpenIn for a live server that may be shared.
func (p *Pool) Open(s *config.Server, by Borrower) (Backend, error) {
	identity := Identity(s)
	if identity == "" {
		return OpenIn(s, by.Workspace)
	}
	b, err := OpenIn(s, nil)
	if err != nil {
		return b, err
	}
	key, start := identity+by.Client, b.Dial
	reserved := make(chan *keptServer, 1)
	if kept := p.take(func(k *keptServer) bool { return k.key == key }); kept != nil {
		b.Resumed = kept.resumed()
		reserved <- kept
	}
	by.Workspace.onStop(func() {
		if len(reserved) > 0 {
			p.put(<-reserved)
		}
	})
	b.Dial = func(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
		if len(reserved) > 0 {
			if toServer := (<-reserved).lend(by, toClient); toServer != nil {
				by.Reused(s.Name)
				return toServer, nil
			}
		}
		// Another program of this name, or at this address, may hold what the new one needs.
		fixedURL := b.Conn.URL != "" && !strings.Contains(b.Conn.URL, "${")
		p.end(func(k *keptServer) bool {
			return k.key != key && (k.conn.Server == s.Name || fixedURL && k.conn.URL == b.Conn.URL)
		})
		kept := &keptServer{pool: p, key: key, conn: b.Conn, gone: make(chan struct{}), results: map[string]string{}}
		return kept.start(start, by, toClient)
	}
	return b, nil
}

func (p *Pool) take(chosen func(*keptServer) bool) *keptServer {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, chosen)
	if i < 0 {
		return nil
	}
	kept := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return kept
}

func (p *Pool) put(kept *keptServer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, kept)
}

func (p *Pool) end(chosen func(*keptServer) bool) {
	var ending sync.WaitGroup
	for kept := p.take(chosen); kept != nil; kept = p.take(chosen) {
		ending.Go(kept.close)
	}
	ending.Wait()
}

// Close ends the programs, once no session uses one.
func (p *Pool) Close() { p.end(func(*keptServer) bool { return true }) }
