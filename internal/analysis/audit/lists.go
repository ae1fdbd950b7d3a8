package audit

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A listing follows one of a connection's lists.
type listing struct {
	asked bool
	// cursors are those that the server gave since the first page, or nil if that was not seen.
	cursors map[string]bool
	names   []string
	// unfetched is the page that has a next one, which is not yet asked for.
	unfetched *trace.Call
	// notice is the first list_changed, and stale the first since the list was last asked for.
	notice, stale *Finding
}

func (c *conn) listing(method string) *listing {
	if c.lists[method] == nil {
		c.lists[method] = &listing{}
	}
	return c.lists[method]
}

func (l *listing) requested(call *trace.Call) {
	l.asked, l.stale = true, nil
	if gjson.Get(call.Params, "cursor").Type == gjson.String {
		l.unfetched = nil
	}
}

func (l *listing) changed(e *trace.Event) {
	f := &Finding{At: e.At, Fault: e.Frame.Fault}
	if l.notice == nil {
		l.notice = f
	}
	if l.asked && l.stale == nil {
		l.stale = f
	}
}

func (a *Auditor) listed(c *conn, call *trace.Call) {
	l := c.listing(call.Method)
	if gjson.Get(call.Params, "cursor").Type != gjson.String {
		l.cursors, l.names = map[string]bool{}, nil
	}
	if call.Method == "tools/list" {
		for _, tool := range gjson.Get(call.Result, "tools").Array() {
			name := tool.Get("name").Str
			l.names = append(l.names, name)
			c.outputs[name] = &outputSchema{text: tool.Get("outputSchema").Raw}
		}
	}
	switch next := gjson.Get(call.Result, "nextCursor"); {
	case next.Type != gjson.String:
		if l.unfetched = nil; l.cursors != nil && call.Method == "tools/list" {
			a.checkOrder(c, call, l.names)
		}
	case next.Str == "":
		a.report(c, about(call, EndlessPages, trace.Server),
			"the server ended %s with an empty nextCursor, which some clients follow for ever", call.Method)
	case l.cursors[next.Str]:
		a.report(c, about(call, EndlessPages, trace.Server), "the server gave the same cursor twice, so %s never ends", call.Method)
	default:
		if l.unfetched = call; l.cursors != nil {
			l.cursors[next.Str] = true
		}
	}
}

func (a *Auditor) checkOrder(c *conn, call *trace.Call, names []string) {
	before := a.orders[c.name]
	a.orders[c.name] = names
	if !slices.Equal(before, names) && slices.Equal(slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(names))) {
		a.report(c, about(call, ShuffledTools, trace.Server), "the server listed the same tools in another order, which defeats prompt caching")
	}
}

func (a *Auditor) listClosed(c *conn, method string, whole bool) {
	l := c.lists[method]
	noun, _, _ := strings.Cut(method, "/")
	// A notice may come before the capabilities do, so it is judged last.
	if f := l.notice; f != nil && c.capabilities != "" && !gjson.Get(c.capabilities, noun+".listChanged").Bool() {
		a.report(c, Finding{Kind: NotAdvertised, By: trace.Server, Subject: method, At: f.At, Fault: f.Fault},
			"the server sent %s/list_changed but had not advertised %s.listChanged, so some hosts ignore it", noun, noun)
	}
	if f := l.stale; f != nil && whole {
		a.report(c, Finding{Kind: NotRelisted, By: trace.Client, Subject: method, At: f.At, Fault: f.Fault},
			"the client never listed the %s again after list_changed", noun)
	}
	if l.unfetched != nil && whole {
		a.report(c, about(l.unfetched, UnfetchedPage, trace.Client),
			"the client never fetched the next page of %s, so it knows only some of the %s", method, noun)
	}
}
