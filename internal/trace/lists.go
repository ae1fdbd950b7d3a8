package trace

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// ListTools is the method that lists a server's tools.
const ListTools = "tools/list"

// A List is what one connection has shown of its server's tools, prompts or resources.
type List struct {
	Conn   int
	Method string
	// Paged says that the client asked for some page after the first.
	Paged bool
	// Unfetched is the request whose page has a next one that is not yet asked for.
	Unfetched *Call
	// Changed is the server's first list_changed. Missed is the first since the
	// client got the list, unless it has asked for the list again.
	Changed, Missed *Notice

	conn *derivedConn
	// held says that the client's last request for the list was answered.
	held bool
	// cursors are those given since the first page, or nil if that was not seen.
	cursors map[string]bool
	// catalog is the latest listing of tools, and names those in it.
	catalog *Catalog
	names   map[string]bool
}

// A Notice is a server's word that a list has changed.
type Notice struct {
	At time.Duration
	// Fault names the injected fault that made it.
	Fault string
}

// A Page is a server's good answer to a request for a list.
type Page struct {
	Call *Call
	// First marks a page that begins a listing, and Whole one that ends a
	// listing whose first page was seen.
	First, Whole bool
	// More says that there is a page at Cursor, and Repeated that the listing
	// has given that cursor before.
	More, Repeated bool
	Cursor         string
	// Catalog is the listing, if it is of tools. Later pages add to it, as this
	// one added Tools.
	Catalog *Catalog
	Tools   []Tool
}

// Lists returns the lists of every connection, as they stood at its end.
func (t *Trace) Lists() (all []*List) {
	t.derive(Hooks{Listed: func(l *List) { all = append(all, l) }})
	return all
}

// Server returns the name of the list's server.
func (l *List) Server() string { return l.conn.name }

// Noun returns "tools", "prompts" or "resources".
func (l *List) Noun() string {
	noun, _, _ := strings.Cut(l.Method, "/")
	return noun
}

// Unadvertised reports whether the server sent list_changed, though its
// handshake, which may have come later, did not say that it would.
func (l *List) Unadvertised() bool {
	capabilities := l.conn.capabilities
	return l.Changed != nil && capabilities != "" && !gjson.Get(capabilities, l.Noun()+".listChanged").Bool()
}

func (d *Deriver) list(c *derivedConn, method string) *List {
	if c.lists[method] == nil {
		c.lists[method] = &List{Conn: c.number, Method: method, conn: c}
		if d.hooks.Listed != nil {
			d.hooks.Listed(c.lists[method])
		}
	}
	return c.lists[method]
}

func hasCursor(call *Call) bool { return gjson.Get(call.Params, "cursor").Type == gjson.String }

func (l *List) requested(call *Call) {
	l.held, l.Missed = false, nil
	if hasCursor(call) {
		l.Paged, l.Unfetched = true, nil
	}
}

func (l *List) changed(n *Notice) {
	l.Changed = cmp.Or(l.Changed, n)
	if l.held {
		l.Missed = cmp.Or(l.Missed, n)
	}
}

func (l *List) answered(call *Call) *Page {
	l.held = true
	p := &Page{Call: call, First: !hasCursor(call)}
	if p.First {
		l.cursors = map[string]bool{}
	}
	p.Cursor, p.More = nextCursor(call.Result)
	if l.Method == ListTools {
		l.addTools(p)
	}
	p.Whole, p.Repeated = !p.More && l.cursors != nil, p.More && l.cursors[p.Cursor]
	switch {
	case !p.More:
		l.Unfetched = nil
	case p.Cursor != "" && !p.Repeated: // a client is right not to follow the others
		l.Unfetched = call
		if l.cursors != nil {
			l.cursors[p.Cursor] = true
		}
	}
	return p
}

func (l *List) addTools(p *Page) {
	if p.First || l.catalog == nil {
		p.First = true
		l.catalog, l.names = l.conn.newCatalog(p.Call), map[string]bool{}
	}
	c, before := l.catalog, len(l.catalog.Tools)
	c.Incomplete = ""
	if !c.addTools(p.Call.Result, l.names) {
		p.More = false
	} else if p.More {
		c.Incomplete = "the client never asked for the next page"
	}
	p.Catalog, p.Tools = c, c.Tools[before:]
}

// newCatalog takes what the server says of itself from the connection's
// handshake or, as a stateless client may have made that on another, the server's last.
func (c *derivedConn) newCatalog(call *Call) *Catalog {
	if c.capabilities == "" {
		return &Catalog{Server: call.Server, Version: cmp.Or(call.ServerVersion, c.server.Version), Instructions: c.server.instructions}
	}
	return &Catalog{Server: call.Server, Version: call.ServerVersion, Instructions: c.instructions}
}
