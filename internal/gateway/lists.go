package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var prompts, resources, templates = client.Prompts, client.Resources, client.Templates

// A list is what a server last gave for a client.ListKind.
type list struct {
	server  *upstream
	entries []gjson.Result
	has     map[string]bool
	// starts holds what each template has before its first variable.
	starts []string
	// unknown marks one that the server has never given whole.
	unknown bool
	// session is the one that was asked, so that a restart makes the list stale.
	session *client.Session
}

func (l *list) add(kind client.ListKind, entry gjson.Result) {
	key := entry.Get(kind.Key).Str
	l.entries, l.has[key] = append(l.entries, entry), true
	if kind == templates {
		start, _, _ := strings.Cut(key, "{")
		l.starts = append(l.starts, start)
	}
}

// lists holds a server's latest *list of each client.ListKind.
type lists struct{ sync.Map }

// latest returns nil if the server has never been asked.
func (ls *lists) latest(kind client.ListKind) *list {
	kept, _ := ls.Load(kind)
	l, _ := kept.(*list)
	return l
}

// expire has a list asked for again. Its entries are still the server's claims.
func (ls *lists) expire(kind client.ListKind) {
	if l := ls.latest(kind); l != nil {
		stale := *l
		stale.session = nil
		ls.Store(kind, &stale)
	}
}

// listAll returns a list of each server that has the kind, in the configuration's
// order. Unless fresh is set, one that the server gave earlier will do.
func (set *serverSet) listAll(ctx context.Context, kind client.ListKind, fresh bool) []*list {
	ctx, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	set.indexes(ctx, listWait) // which also has a late server announced
	found := make([]*list, len(set.servers))
	var asking sync.WaitGroup
	for i, u := range set.servers {
		session := set.h.Session(expired, u.name)
		if session == nil || !kind.IsOffered(session.Info.Capabilities) {
			continue
		}
		kept := u.lists.latest(kind)
		if kept != nil && !fresh && kept.session == session {
			found[i] = kept
			continue
		}
		asking.Go(func() {
			set.watchLists(u, session)
			l, err := set.list(ctx, u, session, kind)
			if err != nil {
				set.g.warnOnce(fmt.Errorf("%s of %s is incomplete: %s", kind.Method, u.name, set.g.opts.Redactor.Text(err.Error())))
			}
			l.unknown = err != nil && (kept == nil || kept.unknown)
			if err != nil && kept != nil {
				l.entries, l.has, l.starts = kept.entries, kept.has, kept.starts
			}
			u.lists.Store(kind, l)
			found[i] = l
		})
	}
	asking.Wait()
	return slices.DeleteFunc(found, func(l *list) bool { return l == nil })
}

// list returns a server's entries that are well formed, as far as it got.
func (set *serverSet) list(ctx context.Context, u *upstream, session *client.Session, kind client.ListKind) (*list, error) {
	l := &list{server: u, has: map[string]bool{}, session: session}
	entries, err := session.List(ctx, kind, u.timeout)
	for _, entry := range entries {
		if problem := entryProblem(entry, kind.Key, "name"); problem != "" {
			set.g.warnOnce(fmt.Errorf("an entry of %s of %s is withheld: %s", kind.Method, u.name, problem))
		} else if !l.has[entry.Get(kind.Key).Str] {
			l.add(kind, entry)
		}
	}
	return l, err
}

// succeedWithList answers with the entries of all lists, under the keys that
// rename gives them. One that it gives none is left out.
func (r *request) succeedWithList(kind client.ListKind, all []*list, rename func(*list, string) string) {
	var offered []string
	for _, l := range all {
		for _, entry := range l.entries {
			if key := rename(l, entry.Get(kind.Key).Str); key != "" {
				renamed, _ := sjson.Set(withoutNulls(entry.Raw), kind.Key, key) // the path is valid
				offered = append(offered, renamed)
			}
		}
	}
	r.Succeed(wire.Object(kind.Member, wire.Array(offered...)))
}

// relay sends a server a request that is no call, and that the policy has no rule for.
func (set *serverSet) relay(ctx context.Context, u *upstream, method, params string) trace.Call {
	done := trace.Call{Outcome: trace.Unavailable, Reason: "the server is down"}
	if session := set.h.Session(ctx, u.name); session != nil {
		done = session.Do(ctx, client.Request{Method: method, Params: params, Timeout: u.timeout})
	}
	done.Server, done.Method = u.name, method
	return done
}
