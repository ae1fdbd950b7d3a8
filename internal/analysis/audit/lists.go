package audit

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func (a *Auditor) checkPage(p *trace.Page) {
	if a.session.Summary {
		return
	}
	c, call := a.conns[p.Call.Conn], p.Call
	for _, tool := range p.Tools {
		c.tools[tool.Name] = tool
	}
	switch {
	case p.Whole && p.Catalog != nil:
		a.checkOrder(c, call, p.Catalog)
	case p.More && p.Cursor == "":
		a.report(c, about(call, EndlessPages, trace.Server),
			"the server ended %s with an empty nextCursor, which some clients follow for ever", call.Method)
	case p.Repeated:
		a.report(c, about(call, EndlessPages, trace.Server), "the server gave the same cursor twice, so %s never ends", call.Method)
	}
}

func (a *Auditor) checkOrder(c *conn, call *trace.Call, catalog *trace.Catalog) {
	names := make([]string, len(catalog.Tools))
	for i, tool := range catalog.Tools {
		names[i] = tool.Name
	}
	before := a.orders[c.name]
	a.orders[c.name] = names
	if !slices.Equal(before, names) && slices.Equal(slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(names))) {
		a.report(c, about(call, ShuffledTools, trace.Server), "the server listed the same tools in another order, which defeats prompt caching")
	}
}

// checkList judges a list as it stands when its connection ends.
func (a *Auditor) checkList(c *conn, l *trace.List, whole bool) {
	noun := l.Noun()
	if l.Unadvertised() && !a.session.Summary {
		a.report(c, Breach{Finding: diag.Finding{Kind: NotAdvertised, Subject: l.Method}, By: trace.Server, At: l.Changed.At, Fault: l.Changed.Fault},
			"the server sent %s/list_changed but had not advertised %s.listChanged, so some hosts ignore it", noun, noun)
	}
	if l.Missed != nil && whole {
		a.report(c, Breach{Finding: diag.Finding{Kind: NotRelisted, Subject: l.Method}, By: trace.Client, At: l.Missed.At, Fault: l.Missed.Fault},
			"the client never listed the %s again after list_changed", noun)
	}
	if l.Unfetched != nil && whole {
		a.report(c, about(l.Unfetched, UnfetchedPage, trace.Client),
			"the client never fetched the next page of %s, so it knows only some of the %s", l.Method, noun)
	}
}
