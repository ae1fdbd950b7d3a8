package gateway

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A watch is what the gateway has asked one server to announce. It only grows,
// as clients share it, and each client is sent just what it asked for.
type watch struct {
	mu   sync.Mutex
	uris map[string]bool
	// session is the one that was asked. In the modern era, stop ends the subscription.
	session *client.Session
	stop    context.CancelFunc
}

// watchLists has a modern server announce its changes, as a legacy one does unasked.
func (set *serverSet) watchLists(u *upstream, session *client.Session) {
	has := session.Info.Capabilities
	announces := has.Prompts != nil && has.Prompts.ListChanged || has.Resources != nil && has.Resources.ListChanged
	u.watch.mu.Lock()
	defer u.watch.mu.Unlock()
	if session.Modern() && announces && u.watch.session != session {
		u.watch.renew(set.g.life, session)
	}
}

// renew replaces the subscription. The caller holds w.mu.
func (w *watch) renew(ctx context.Context, session *client.Session) {
	if w.stop != nil {
		w.stop()
	}
	ctx, w.stop = context.WithCancel(ctx)
	w.session = session
	uris := wire.QuoteAll(slices.Sorted(maps.Keys(w.uris)))
	filter := wire.Object("promptsListChanged", "true", "resourcesListChanged", "true", "resourceSubscriptions", uris)
	go session.Listen(ctx, filter)
}

// watchResource has the server of a resource announce its updates.
func (set *serverSet) watchResource(ctx context.Context, offered string) trace.Call {
	u, uri, err := set.findResource(ctx, offered)
	if err != nil {
		return trace.Call{Outcome: trace.Denied, Server: "mcpbench", Method: "resources/subscribe", Target: offered, Reason: err.Error()}
	}
	session := set.h.Session(ctx, u.name)
	modern := session != nil && session.Modern()
	u.watch.mu.Lock()
	if u.watch.uris == nil {
		u.watch.uris = map[string]bool{}
	}
	known := u.watch.uris[uri] && u.watch.session == session
	u.watch.uris[uri] = true
	if modern && !known {
		u.watch.renew(set.g.life, session)
	}
	u.watch.session = cmp.Or(u.watch.session, session)
	u.watch.mu.Unlock()
	if modern {
		return trace.Call{Outcome: trace.OK, Result: "{}"}
	}
	return set.relay(ctx, u, "resources/subscribe", wire.Object("uri", wire.Quote(uri)))
}

// watchAgain asks a server that has restarted for what it was asked before.
func (set *serverSet) watchAgain(u *upstream) {
	u.watch.mu.Lock()
	watching := u.watch.session != nil
	u.watch.mu.Unlock()
	if !watching {
		return
	}
	session := set.h.Session(set.g.life, u.name)
	var uris []string
	u.watch.mu.Lock()
	switch {
	case session == nil || session == u.watch.session:
	case session.Modern():
		u.watch.renew(set.g.life, session)
	default:
		u.watch.session, uris = session, slices.Sorted(maps.Keys(u.watch.uris))
	}
	u.watch.mu.Unlock()
	for _, uri := range uris {
		set.relay(set.g.life, u, "resources/subscribe", wire.Object("uri", wire.Quote(uri)))
	}
}

func (w *watch) has(uri string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.uris[uri]
}

func (r *request) subscribe(ctx context.Context) {
	uri := r.Params.Get("uri").Str
	r.c.watched.Store(uri, nil) // first, as an update may overtake the reply
	done := r.set.watchResource(ctx, uri)
	if done.Outcome != trace.OK {
		r.c.watched.Delete(uri)
	}
	r.finish(&done)
}

func (r *request) unsubscribe(context.Context) {
	r.c.watched.Delete(r.Params.Get("uri").Str)
	r.Succeed("{}")
}

// listen grants a modern client's subscription, but for resources that cannot be watched.
func (r *request) listen(ctx context.Context) {
	asked, granted := r.Params.Get("notifications"), "{}"
	for _, change := range []string{"toolsListChanged", "promptsListChanged", "resourcesListChanged"} {
		if asked.Get(change).Bool() && (change != "toolsListChanged" || !r.c.g.opts.Defer) {
			granted = wire.Merge(granted, wire.Object(change, "true"))
		}
	}
	var uris []string
	for _, uri := range asked.Get("resourceSubscriptions").Array() {
		if done := r.set.watchResource(ctx, uri.Str); done.Outcome == trace.OK {
			uris = append(uris, uri.Raw)
		}
	}
	if uris != nil {
		granted = wire.Merge(granted, wire.Object("resourceSubscriptions", wire.Array(uris...)))
	}
	r.Subscribe(granted, server.Acknowledgement(r.ID, granted))
}

// resourceUpdated tells those who watch a resource, under either of its URIs.
func (set *serverSet) resourceUpdated(u *upstream, params string) {
	own := gjson.Get(params, "uri").Str
	if !u.watch.has(own) { // it may be another server's
		return
	}
	for _, uri := range []string{own, u.qualified(own)} {
		params, _ := sjson.Set(params, "uri", uri) // the path is valid
		notice, _ := wire.Parse(wire.NewRequest("", resourceUpdated, params))
		for _, c := range set.conns() {
			if _, watched := c.watched.Load(uri); watched {
				c.tell(resourceUpdated, params)
			}
			c.Publish(&notice[0])
		}
	}
}
