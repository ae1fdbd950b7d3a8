package budget

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// CatalogsOf returns a catalog for each server in the sessions: the largest
// listing of the newest session that has one. A server that was never listed
// gets an empty, incomplete catalog.
func CatalogsOf(sessions []*trace.Trace) []*trace.Catalog {
	sessions = slices.Clone(sessions)
	slices.SortStableFunc(sessions, func(a, b *trace.Trace) int { return cmp.Compare(a.ID, b.ID) })
	byServer := map[string]*trace.Catalog{}
	unlisted := func(server, why string) {
		if byServer[server] == nil {
			byServer[server] = &trace.Catalog{Server: server, Incomplete: why}
		}
	}
	for _, t := range sessions {
		largest := map[string]*trace.Catalog{}
		for _, c := range listings(t) {
			if other := largest[c.Server]; other == nil || size(c) >= size(other) {
				largest[c.Server] = c
			}
		}
		maps.Copy(byServer, largest)
		for _, n := range t.Notes(trace.StartFailed) {
			unlisted(n.Server, "it did not start: "+n.Text)
		}
		if t.Origin == trace.Recorded && len(largest) == 0 {
			unlisted(t.Name, "the session holds no tool list")
		}
	}
	return slices.SortedFunc(maps.Values(byServer), func(a, b *trace.Catalog) int { return cmp.Compare(a.Server, b.Server) })
}

// listings leaves out those of which a recording kept only digests.
func listings(t *trace.Trace) []*trace.Catalog {
	if t.Summary && t.Origin == trace.Recorded {
		return nil
	}
	return t.Catalogs()
}

func size(c *trace.Catalog) int {
	n := 0
	for _, t := range exposed([]*trace.Catalog{c}) {
		n += len(t.Definition)
	}
	return n
}

// listingFindings reports the servers whose tools changed order between two
// listings, and changes of a tool list that a host would miss.
func listingFindings(traces []*trace.Trace) []diag.Finding {
	var found []diag.Finding
	type release struct{ server, version string }
	last := map[release]*trace.Catalog{}
	for _, t := range traces {
		for _, c := range listings(t) {
			key := release{c.Server, c.Version}
			if before := last[key]; before != nil && reordered(before, c) {
				found = append(found, diag.Finding{Severity: diag.Warning, Kind: UnstableOrder, Subject: "mcp." + c.Server,
					Message: "the order of its tools changes between listings, which defeats prompt caching"})
			}
			last[key] = c
		}
		found = append(found, missedChanges(t)...)
	}
	return sortedDistinct(found)
}

// reordered looks only at the tools that both listings have.
func reordered(a, b *trace.Catalog) bool {
	place := make(map[string]int, len(a.Tools))
	for i, t := range a.Tools {
		place[t.Name] = i
	}
	previous := -1
	for _, t := range b.Tools {
		if i, shared := place[t.Name]; shared {
			if i < previous {
				return true
			}
			previous = i
		}
	}
	return false
}

func missedChanges(t *trace.Trace) (found []diag.Finding) {
	// Few sessions have a notice, and looking for one costs far less than deriving the lists.
	if !slices.ContainsFunc(t.Events, func(e trace.Event) bool { return bytes.Contains(e.Frame.Data, []byte("list_changed")) }) {
		return nil
	}
	for _, l := range toolLists(t) {
		add := func(message string) {
			found = append(found, diag.Finding{Severity: diag.Warning, Kind: StaleList, Subject: "mcp." + l.Server(), Message: message})
		}
		if l.Unadvertised() && !t.Summary {
			add("list_changed was sent but not advertised, so some hosts ignore it")
		}
		// Our own harness lists again when it next needs to, so only a host can miss a change.
		if l.Missed != nil && t.Origin == trace.Recorded {
			add("its tools changed and were never re-listed, so the host kept the old list")
		}
	}
	return found
}

func toolLists(t *trace.Trace) []*trace.List {
	return slices.DeleteFunc(t.Lists(), func(l *trace.List) bool { return l.Method != trace.ListTools })
}

// unreadPages reports the servers that list more pages than the setup's host reads.
func unreadPages(s Setup, traces []*trace.Trace) []diag.Finding {
	if !s.Host.FirstPageOnly {
		return nil
	}
	var found []diag.Finding
	for _, t := range traces {
		for _, l := range toolLists(t) {
			if l.Paged && slices.ContainsFunc(s.Catalogs, func(c *trace.Catalog) bool { return c.Server == l.Server() }) {
				found = append(found, diag.Finding{Severity: diag.Error, Kind: StaleList, Subject: "mcp." + l.Server(), Target: s.Host.Name,
					Message: s.Host.Name + " reads only the first page of this tool list; every page is counted here"})
			}
		}
	}
	return found
}
