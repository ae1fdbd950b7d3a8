package target

import (
	"bytes"
	"cmp"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	discover, initialize, listTools = "server/discover", "initialize", "tools/list"

	// proofOfLife is how long a server has to show that its last session left it well.
	proofOfLife = 2 * time.Second
	keptStderr  = 16 << 10

	reusedNotice = "mcpbench: this process has served an earlier scenario; its handshake, and its tool list unless that has changed, are the ones that it gave then\n"
)

// A keptServer is one connection to a program, which clients take turns to use.
// Each goes through the handshake, so that its trace is whole, and all but the
// first get the replies that the first got.
type keptServer struct {
	pool     *Pool
	key      string
	conn     trace.Conn
	toServer wire.Sink
	gone     chan struct{}

	mu sync.Mutex
	// toClient is nil between turns, and user is then the last to have had one.
	toClient wire.Sink
	user     Borrower
	requests wire.InFlight[keptRequest]
	// lastID is the largest id so far, and earlierID the largest that is not of this turn.
	lastID, earlierID uint64
	// results holds the JSON that opened the session, by method, and probe the params of server/discover.
	results map[string]string
	probe   string
	// listings counts the announced changes to the tools.
	listings int
	// opened is set once the server has been told that the handshake is done.
	opened bool
	// spoilt marks one that is waiting for an answer, and closing one that was asked to end.
	spoilt, closing bool
	stderr          []byte
}

type keptRequest struct {
	method string
	// keep marks one whose result opens a session, as of so many listings.
	keep     bool
	listings int
	// answered is set for a request of our own, and is closed by its reply.
	answered chan struct{}
}

func (k *keptServer) start(dial wire.Dialer, by Borrower, toClient wire.Sink) (_ wire.Sink, err error) {
	k.toClient, k.user = toClient, by
	k.toServer, err = dial(k.pool.ctx, wire.Join(k.receive))
	if err != nil {
		return nil, err
	}
	return k.turn(toClient), nil
}

func (k *keptServer) resumed() Resumed {
	k.mu.Lock()
	defer k.mu.Unlock()
	return Resumed{Legacy: gjson.Get(k.results[initialize], "protocolVersion").Str, LastID: k.lastID}
}

// lend gives a client its turn. It returns nil if the program is of no more use.
func (k *keptServer) lend(by Borrower, toClient wire.Sink) wire.Sink {
	k.mu.Lock()
	usable := !k.spoilt
	if usable {
		k.toClient, k.user, k.earlierID, k.stderr = toClient, by, k.lastID, nil
	}
	k.mu.Unlock()
	if !usable {
		k.close()
		return nil
	}
	toClient(wire.Frame{Kind: wire.Stderr, Data: []byte(reusedNotice)})
	return k.turn(toClient)
}

// turn returns what takes one client's frames, and drops those that follow its end.
func (k *keptServer) turn(toClient wire.Sink) wire.Sink {
	over := make(chan struct{})
	return func(f wire.Frame) {
		switch {
		case isClosed(over):
		case f.Kind == wire.Data:
			k.send(f, toClient)
		case f.Kind == wire.End && f.Ending().Signal == "" && k.fitForAnother():
			k.mu.Lock()
			ended := k.toClient == nil
			k.toClient = nil
			k.mu.Unlock()
			if !ended {
				close(over)
				k.pool.put(k)
				toClient(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Reason: "its session is over, and its process stays for the next scenario"}})
			}
		default:
			k.toServer(f)
		}
	}
}

func (k *keptServer) send(f wire.Frame, toClient wire.Sink) {
	msgs, _ := wire.Parse(f.Data)
	m := &msgs[0] // our client sends one at a time
	k.mu.Lock()
	opens := m.Method == discover || m.Method == initialize || m.Method == listTools && !m.Params.Get("cursor").Exists()
	known, repeated := k.results[m.Method], m.Method == "notifications/initialized" && k.opened
	k.opened = k.opened || m.Method == "notifications/initialized"
	if m.Type == wire.Request {
		id, _ := strconv.ParseUint(m.ID, 10, 64) // our client counts
		k.lastID = max(k.lastID, id)
	}
	answered := opens && known != "" && k.earlierID > 0
	if m.Type == wire.Request && !answered {
		k.requests.Add(f.Exchange, m.ID, keptRequest{method: m.Method, keep: opens, listings: k.listings})
	}
	if m.Method == discover {
		k.probe = m.Params.Raw
	}
	k.mu.Unlock()
	switch {
	case answered:
		toClient(wire.Frame{Data: wire.NewResult(m.ID, known), Exchange: f.Exchange})
	case !repeated:
		k.toServer(f)
	}
}

// fitForAnother reports whether the server has finished all that it was asked,
// and still answers. One that dies of its last call thus does so in that turn.
func (k *keptServer) fitForAnother() bool {
	k.mu.Lock()
	for _, request := range k.requests.All() {
		k.spoilt = k.spoilt || request.Value.method != discover && request.Value.method != "subscriptions/listen"
		k.requests.Remove(request)
	}
	if k.spoilt {
		k.mu.Unlock()
		return false
	}
	k.lastID++
	k.earlierID = k.lastID
	id, answered := strconv.FormatUint(k.lastID, 10), make(chan struct{})
	f := wire.Frame{Data: wire.NewRequest(id, "ping", "")}
	if k.results[initialize] == "" {
		f.Data = wire.NewRequest(id, discover, k.probe)
	}
	if k.conn.URL != "" {
		f.Exchange = k.lastID
	}
	k.requests.Add(f.Exchange, id, keptRequest{answered: answered})
	k.mu.Unlock()
	go k.toServer(f) // it may have stopped reading
	select {
	case <-answered:
		return true
	case <-k.gone:
	case <-time.After(proofOfLife):
	}
	return false
}

// receive gives the client of the turn all but what is left of earlier ones.
func (k *keptServer) receive(f wire.Frame) {
	k.mu.Lock()
	toClient, user, closing := k.toClient, k.user, k.closing
	late := f.Exchange != 0 && f.Exchange <= k.earlierID
	switch f.Kind {
	case wire.Data:
		late = k.follow(&f) || late
	case wire.Done:
		k.requests.Remove(k.requests.FirstOn(f.Exchange))
	case wire.Stderr:
		k.stderr = append(k.stderr, f.Data...)
		if len(k.stderr) > 2*keptStderr { // whole lines go, as half a secret would not be redacted
			_, k.stderr, _ = bytes.Cut(k.stderr[len(k.stderr)-keptStderr:], []byte("\n"))
		}
	case wire.End:
		k.toClient, k.spoilt = nil, true
	}
	stderr := k.stderr
	k.mu.Unlock()
	if toClient != nil && !late {
		toClient(f)
	}
	if f.Kind != wire.End {
		return
	}
	if exit := *f.Ending(); toClient == nil && (!closing || exit.Crashed()) {
		user.Crashed(k.conn.Server, exit, string(stderr))
	}
	close(k.gone)
}

// follow takes note of a frame's messages, and reports whether it is a reply to
// no request of this turn's client. It is called with the lock held.
func (k *keptServer) follow(f *wire.Frame) (late bool) {
	msgs, _ := wire.Parse(f.Data)
	for i := range msgs {
		switch m := &msgs[i]; {
		case m.Method == "notifications/tools/list_changed":
			k.listings++
			delete(k.results, listTools)
		case m.Type == wire.Request:
			k.spoilt = k.spoilt || k.toClient == nil
		case m.Type == wire.Response:
			id, err := strconv.ParseUint(m.ID, 10, 64)
			late = err == nil && id <= k.earlierID && k.earlierID > 0
			k.takeReply(k.requests.Answered(f.Exchange, m.ID), m)
		}
	}
	return late
}

func (k *keptServer) takeReply(request *wire.Pending[keptRequest], m *wire.Message) {
	if request == nil {
		return
	}
	k.requests.Remove(request)
	switch r := request.Value; {
	case r.answered != nil && (k.conn.URL == "" || m.Result.Exists()): // over HTTP, an error may say that the session is gone
		close(r.answered)
	case r.keep && (r.method != listTools || r.listings == k.listings):
		k.results[r.method] = cmp.Or(m.Result.Raw, k.results[r.method])
	}
}

// close ends the program in order, and waits until it has gone.
func (k *keptServer) close() {
	k.mu.Lock()
	k.closing = true
	k.mu.Unlock()
	k.toServer(wire.Frame{Kind: wire.End})
	<-k.gone
}
