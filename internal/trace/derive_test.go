package trace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func request(method, params string) []Event {
	return []Event{line(Client, string(wire.NewRequest("1", method, params)))}
}

func roundTrip(method, params, result string) []Event {
	return append(request(method, params), answer("1", result))
}

// page lists tools, asked for by one cursor and giving another. Each is JSON, or empty.
func page(cursor, next string, tools ...string) []Event {
	for i, name := range tools {
		tools[i] = wire.Object("name", wire.Quote(name))
	}
	return roundTrip(ListTools, wire.Object("cursor", cursor), wire.Object("tools", wire.Array(tools...), "nextCursor", next))
}

var (
	hello    = roundTrip("initialize", "{}", `{"serverInfo":{"name":"docs","version":"2"},"instructions":"Be brief.","capabilities":{"tools":{}}}`)
	probe    = roundTrip("server/discover", "{}", `{"instructions":"Be brief.","capabilities":{"tools":{"listChanged":true}}}`)
	search   = roundTrip(CallTool, `{"name":"a"}`, "{}")
	notice   = []Event{line(Server, string(wire.NewRequest("", "notifications/tools/list_changed", "")))}
	crash    = []Event{{From: Server, Frame: wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 3}}}}
	shutdown = []Event{{From: Client, Frame: wire.Frame{Kind: wire.End}}, {From: Server, Frame: wire.Frame{Kind: wire.End}}}
)

func recording(parts ...[]Event) *Trace { return session(slices.Concat(parts...)...) }

// second puts events on a second connection.
func second(open Conn, parts ...[]Event) []Event {
	events := append([]Event{{Open: &open}}, slices.Concat(parts...)...)
	for i := range events {
		events[i].Conn = 2
	}
	return events
}

func listings(t *Trace) (all []string) {
	for _, c := range t.Catalogs() {
		var names []string
		for _, tool := range c.Tools {
			names = append(names, tool.Name)
		}
		all = append(all, strings.TrimSpace(strings.Join(names, "+")+" "+c.Incomplete))
	}
	return all
}

func TestPagesMakeListings(t *testing.T) {
	for want, parts := range map[string][][]Event{
		"a+b+c":  {page("", `"2"`, "a", "b"), page(`"2"`, "", "b", "c")},
		"a+b, b": {page("", "", "a", "b"), page("", "null", "b")},
		"a, c":   {page("null", "", "a"), page("null", "", "c")},
		"a the client never asked for the next page": {page("", `"2"`, "a")},
		"the tools/list result has no tools array":   {roundTrip(ListTools, "", `{"nextCursor":"2"}`)},
		"": {request(ListTools, ""), crash},
	} {
		assert.Equal(t, want, strings.Join(listings(recording(parts...)), ", "))
	}
}

func TestAListingHasWhatItsServerSaidOfItself(t *testing.T) {
	c := recording(hello, page("", "", "a")).Catalogs()[0]
	assert.Equal(t, []string{"docs", "2", "Be brief."}, []string{c.Server, c.Version, c.Instructions})

	stateless := recording(probe, shutdown, second(Conn{Server: "docs"}, page("", "", "a")))
	stateless.Events[0].Open.Server = "docs"
	assert.Equal(t, "Be brief.", stateless.Catalogs()[0].Instructions, "even on an earlier connection")
}

func TestAChangeIsMissedOnlyIfTheClientKeepsAnOlderList(t *testing.T) {
	list := page("", "", "a")
	for name, test := range map[string]struct {
		parts  [][]Event
		missed bool
	}{
		"after the list":        {[][]Event{list, notice}, true},
		"before any list":       {[][]Event{notice, list}, false},
		"while it is asked for": {[][]Event{list[:1], notice, list[1:]}, false},
		"and asked for again":   {[][]Event{list, notice, list[:1]}, false},
		"after each list":       {[][]Event{list, notice, list, notice}, true},
	} {
		lists := recording(test.parts...).Lists()
		require.Len(t, lists, 1)
		assert.Equal(t, test.missed, lists[0].Missed != nil, name)
		assert.False(t, lists[0].Unadvertised(), "no handshake was seen")
	}
	assert.True(t, recording(notice, hello).Lists()[0].Unadvertised())
	assert.False(t, recording(probe, notice).Lists()[0].Unadvertised())
}

func lifeOf(t *Trace) string {
	var notes []string
	for _, e := range t.Events {
		if n := e.Note; n != nil {
			notes = append(notes, strings.TrimSpace(fmt.Sprint(n.Server, " ", n.Kind, " ", e.At.Milliseconds(), " ", n.Text)))
		}
	}
	return strings.Join(notes, ", ")
}

func TestARecordingHasTheLifeCycleOfARun(t *testing.T) {
	list, toolless := page("", "", "a"), roundTrip("initialize", "{}", `{"serverInfo":{"name":"docs"},"capabilities":{}}`)
	const started = "docs starting 0, "
	for name, test := range map[string]struct {
		parts [][]Event
		want  string
	}{
		"ready at the last page":  {[][]Event{hello, page("", `"2"`, "a"), page(`"2"`, "", "b"), shutdown}, started + "docs ready 6"},
		"or the last fetched":     {[][]Event{hello, page("", `"2"`, "a"), notice, search}, started + "docs ready 4"},
		"without tools":           {[][]Event{toolless}, started + "docs ready 2"},
		"called and never listed": {[][]Event{hello, notice, search}, started + "docs ready 2"},
		"only greeted":            {[][]Event{hello, shutdown}, started + "docs ready 2"},
		"a probe and a start":     {[][]Event{probe, shutdown, second(Conn{}, hello, list)}, started + "docs ready 9"},
		"a death and a restart": {
			[][]Event{hello, list, crash, second(Conn{}, hello)},
			started + "docs ready 4, docs down 5 exit status 3, docs starting 6, docs ready 8",
		},
		"a restart with no handshake": {
			[][]Event{hello, list, crash, second(Conn{}, search, crash)},
			started + "docs ready 4, docs down 5 exit status 3, docs starting 6, docs ready 8, docs down 9 exit status 3",
		},
		"a second client":        {[][]Event{hello, list, second(Conn{}, hello, list, shutdown)}, started + "docs ready 4"},
		"a death while starting": {[][]Event{hello, crash}, started + "docs start_failed 3 exit status 3"},
		"a list that hangs":      {[][]Event{hello, list[:1], shutdown}, started + "docs start_failed 5 the host gave up on it"},
		"a server with no name": {
			[][]Event{toolless, second(Conn{URL: "http://127.0.0.1/mcp"}, hello[:1])},
			started + "docs ready 2, http://127.0.0.1/mcp starting 3, http://127.0.0.1/mcp start_failed 4 the session ended first",
		},
	} {
		original := recording(test.parts...)
		derived := original.WithLifeCycle()
		assert.Equal(t, test.want, lifeOf(derived), name)
		assert.Equal(t, test.want, lifeOf(derived.WithLifeCycle()), "%s, derived twice", name)
		assert.Empty(t, original.Events[0].Open.Server, "%s: the recording is left as it is", name)
	}
}

func TestGivingUpKeepsWhatWasFetched(t *testing.T) {
	out := &Trace{}
	d := NewDeriver(Hooks{Write: out.Write})
	partial := recording(hello, page("", `"2"`, "a"), page(`"2"`, "", "b"))
	partial.Events[0].Open.Server = "docs"
	for i := range 5 {
		d.Add(&partial.Events[i])
	}
	require.Nil(t, d.Status("docs").Catalog)
	d.GiveUp("docs", 0, "too slow")
	d.GiveUp("wiki", 0, "never connected")
	assert.Equal(t, "docs starting 0, docs ready 0, wiki starting 0, wiki start_failed 0 never connected", lifeOf(out))

	fetched := d.Status("docs").Catalog
	d.Add(&partial.Events[5])
	d.Add(&partial.Events[6])
	assert.Equal(t, []any{1, "the host did not reach the last page"}, []any{len(fetched.Tools), fetched.Incomplete}, "a catalog never changes")
	assert.Equal(t, []int{2, 2}, []int{len(d.Status("docs").Catalog.Tools), d.Status("docs").Listings})
}
