package gateway

import (
	"context"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const (
	toolsChanged     = "notifications/tools/list_changed"
	promptsChanged   = "notifications/prompts/list_changed"
	resourcesChanged = "notifications/resources/list_changed"
	resourceUpdated  = "notifications/resources/updated"
)

// logLevels are in rising order of severity.
var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// notified takes a client's notification.
func (r *request) notified() {
	latest := r.c.latest.Load()
	if r.Method != "notifications/roots/list_changed" || latest == nil || !r.canAnswer("roots/list", "") {
		return
	}
	for _, u := range latest.set.servers {
		go func() { // a server that does not read must not hold up the client
			if session := latest.set.h.Session(expired, u.name); session != nil && !session.Modern() {
				session.Notify(r.Method)
			}
		}()
	}
}

// notified passes a server's notification on to the clients that it concerns.
func (set *serverSet) notified(name string, m wire.Message) {
	u, params := set.server(name), m.Params.Raw
	params, _ = sjson.Delete(params, wire.SubscriptionPath) // the path is valid
	switch m.Method {
	case promptsChanged:
		u.lists.expire(prompts)
		set.announce(m.Method)
	case resourcesChanged:
		u.lists.expire(resources)
		u.lists.expire(templates)
		set.announce(m.Method)
	case resourceUpdated:
		set.resourceUpdated(u, params)
	case "notifications/tasks/status":
		for _, c := range set.conns() {
			if c.tasks.has(u.taskID(m.Params.Get("taskId").Str)) {
				c.tell(m.Method, renameTask(u, params, "taskId"))
			}
		}
	case "notifications/message", "notifications/elicitation/complete":
		level := slices.Index(logLevels, m.Params.Get("level").Str)
		c := set.soleSession()
		if c != nil && (level >= int(c.logLevel.Load()) || m.Method != "notifications/message") {
			c.tell(m.Method, params)
		}
	}
}

// tell sends a legacy client a notification, once it has had its handshake.
func (c *conn) tell(method, params string) {
	select {
	case <-c.greeted:
		c.Send(wire.Frame{Data: wire.NewRequest("", method, params)})
	default:
	}
}

// changed is told when a server's tools have changed, or it has restarted.
func (set *serverSet) changed() {
	set.toolsChanged()
	for _, u := range set.servers {
		go set.watchAgain(u)
	}
}

func (set *serverSet) toolsChanged() {
	if !set.g.opts.Defer {
		set.announce(toolsChanged)
	}
}

// listsChanged announces the prompts and resources of a server that was late.
func (set *serverSet) listsChanged(u *upstream) {
	session := set.h.Session(expired, u.name)
	for method, kind := range map[string]client.ListKind{promptsChanged: prompts, resourcesChanged: resources} {
		if session != nil && kind.IsOffered(session.Info.Capabilities) {
			set.announce(method)
		}
	}
}

func (set *serverSet) announce(method string) {
	for _, c := range set.conns() {
		c.announce(method)
	}
}

func (r *request) setLogLevel(ctx context.Context) {
	level := slices.Index(logLevels, r.Params.Get("level").Str)
	if level < 0 {
		r.fail(mcp.INVALID_PARAMS, "there is no such level")
		return
	}
	r.c.logLevel.Store(int32(level))
	ctx, cancel := context.WithTimeout(ctx, helloWait)
	defer cancel()
	var telling sync.WaitGroup
	for _, u := range r.set.servers {
		telling.Go(func() {
			if session := r.set.h.Session(ctx, u.name); session != nil && !session.Modern() && session.Info.Capabilities.Logging != nil {
				r.set.relay(ctx, u, r.Method, wire.Object("level", wire.Quote(logLevels[level])))
			}
		})
	}
	telling.Wait()
	r.Succeed("{}")
}
