package main

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// loadSessions loads the sessions that refs name: each an id, "last" or "all".
// They come oldest first, and one that is named twice comes once.
func loadSessions(cmd *cobra.Command, refs []string) ([]*trace.Trace, error) {
	store, err := openStore(cmd)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	sessions, err := findSessions(store, refs)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(sessions, func(a, b *recorder.Session) int { return cmp.Compare(a.ID, b.ID) })
	sessions = slices.CompactFunc(sessions, func(a, b *recorder.Session) bool { return a.ID == b.ID })
	traces := make([]*trace.Trace, len(sessions))
	for i, s := range sessions {
		traces[i], err = store.Load(s.ID)
		if err != nil {
			return nil, err
		}
	}
	return traces, nil
}

// findSessions returns at least one session for each ref, in the order given.
func findSessions(store *recorder.Store, refs []string) ([]*recorder.Session, error) {
	var found []*recorder.Session
	for _, ref := range refs {
		if !strings.EqualFold(ref, "all") {
			s, err := findSession(store, ref)
			if err != nil {
				return nil, err
			}
			found = append(found, s)
			continue
		}
		if _, err := findSession(store, "last"); err != nil {
			return nil, err
		}
		for s, err := range store.Sessions(0) {
			if err != nil {
				return nil, err
			}
			found = append(found, s)
		}
	}
	return found, nil
}

// findSession returns the session that ref names: s12, 12 or "last".
func findSession(store *recorder.Store, ref string) (*recorder.Session, error) {
	if strings.EqualFold(ref, "last") {
		for s, err := range store.Sessions(1) {
			if !errors.Is(err, recorder.ErrNotFound) {
				return s, err
			}
		}
		return nil, diag.Errorf("%s holds no sessions", store.Path()).Hintf("record one with mcpbench record -- COMMAND")
	}
	id, ok := parseID("s", ref)
	if !ok {
		return nil, diag.Errorf("%q is not a session", ref).Hintf("use an id such as s12 from mcpbench trace list, or last")
	}
	s, err := store.Session(id)
	if errors.Is(err, recorder.ErrNotFound) {
		err = diag.Errorf("%s holds no session %s", store.Path(), words.SessionID(id)).Hintf("see mcpbench trace list")
	}
	return s, err
}

// isSessionRef reports whether ref names stored sessions.
func isSessionRef(ref string) bool {
	_, isID := parseID("s", ref)
	return isID || strings.EqualFold(ref, "last") || strings.EqualFold(ref, "all")
}

// isCallRef reports whether ref names a call, where a session could also stand.
func isCallRef(ref string) bool {
	_, isID := parseID("c", ref)
	_, isNumber := parseID("", ref)
	return isID && !isNumber || strings.EqualFold(ref, "last-failed")
}

// findCall returns the call that ref names: c345, 345 or "last-failed".
func findCall(store *recorder.Store, ref string) (*recorder.Call, error) {
	if strings.EqualFold(ref, "last-failed") {
		for c, err := range store.Calls(recorder.Filter{Failed: true, Newest: true}) {
			if !errors.Is(err, recorder.ErrNotFound) {
				return c, err
			}
		}
		return nil, diag.Errorf("%s holds no failed call", store.Path()).Hintf("see mcpbench trace calls")
	}
	id, ok := parseID("c", ref)
	if !ok {
		return nil, diag.Errorf("%q is not a call", ref).Hintf("use an id such as c345 from mcpbench trace calls, or last-failed")
	}
	c, err := store.Call(id)
	if errors.Is(err, recorder.ErrNotFound) {
		err = diag.Errorf("%s holds no call %s", store.Path(), words.CallID(id)).Hintf("see mcpbench trace calls")
	}
	return c, err
}

func parseID(prefix, ref string) (int64, bool) {
	id, err := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(ref)), prefix), 10, 64)
	return id, err == nil && id > 0
}
