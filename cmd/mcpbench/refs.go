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

// loadSessions loads the sessions that refs name: each an id, "last", "all" or a conversation.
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
	return loadAll(store, sessions)
}

func loadAll(store *recorder.Store, sessions []*recorder.Session) (traces []*trace.Trace, err error) {
	traces = make([]*trace.Trace, len(sessions))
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
		if isConversationRef(ref) {
			c, err := findConversation(store, ref)
			if err != nil {
				return nil, err
			}
			found = append(found, c.Sessions...)
			continue
		}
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
	return isID || strings.EqualFold(ref, "last") || strings.EqualFold(ref, "all") || isConversationRef(ref)
}

// isConversationRef reports whether ref names a conversation, where a session could also stand.
func isConversationRef(ref string) bool {
	return hasIDPrefix("v", ref) || strings.EqualFold(ref, "last-conversation")
}

// findConversation returns the conversation that ref names: v12, 12, "last" or
// "last-conversation", or else a session or a call of it.
func findConversation(store *recorder.Store, ref string) (*recorder.Conversation, error) {
	const hint = "use an id such as v12 from mcpbench trace list --conversations, or last"
	id, isID := parseID("v", ref)
	switch {
	case strings.EqualFold(ref, "last") || strings.EqualFold(ref, "last-conversation"):
		for c, err := range store.Conversations(0) {
			if err == nil && c.OfAgent() || err != nil && !errors.Is(err, recorder.ErrNotFound) {
				return c, err
			}
		}
		return nil, diag.Errorf("%s holds no conversations of an agent", store.Path()).Hintf("run mcpbench wrap, and then use your agent")
	case isCallRef(ref):
		call, err := findCall(store, ref)
		if err != nil {
			return nil, err
		}
		id = call.Conversation
	case hasIDPrefix("s", ref):
		session, err := findSession(store, ref)
		if err != nil {
			return nil, err
		}
		id = session.Conversation
	case !isID:
		return nil, diag.Errorf("%q is not a conversation", ref).Hintf(hint)
	}
	c, err := store.Conversation(id)
	if errors.Is(err, recorder.ErrNotFound) {
		err = diag.Errorf("%s holds no conversation %s", store.Path(), words.ConversationID(id)).Hintf(hint)
	}
	return c, err
}

// conversationFlag adds --conversation, whose value is for findConversation.
func conversationFlag(cmd *cobra.Command, ref *string, does string) {
	cmd.Flags().StringVar(ref, "conversation", "", does+" the conversation `ID`, such as v12 or last: all the servers of one run of a host")
}

// isCallRef reports whether ref names a call, where a session could also stand.
func isCallRef(ref string) bool {
	return hasIDPrefix("c", ref) || strings.EqualFold(ref, "last-failed")
}

// hasIDPrefix reports whether ref is an id with its letter, and not a bare number.
func hasIDPrefix(prefix, ref string) bool {
	_, isID := parseID(prefix, ref)
	_, isNumber := parseID("", ref)
	return isID && !isNumber
}

// findCall returns the call that ref names: c345, 345 or "last-failed".
func findCall(store *recorder.Store, ref string) (*recorder.Call, error) {
	if strings.EqualFold(ref, "last-failed") {
		return lastFailed(store)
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

// lastFailed passes over the failures that were expected.
func lastFailed(store *recorder.Store) (*recorder.Call, error) {
	for c, err := range store.Calls(recorder.Filter{Failed: true, Unexpected: true, Newest: true}) {
		if !errors.Is(err, recorder.ErrNotFound) {
			return c, err
		}
	}
	for c, err := range store.Calls(recorder.Filter{Failed: true, Newest: true, Brief: true}) {
		if err == nil {
			return nil, diag.Errorf("%s holds no failed call, other than those that were meant to fail", store.Path()).
				Hintf("the last of those is %s", words.CallID(c.ID))
		}
	}
	return nil, diag.Errorf("%s holds no failed call", store.Path()).Hintf("see mcpbench trace calls")
}

func parseID(prefix, ref string) (int64, bool) {
	id, err := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(ref)), prefix), 10, 64)
	return id, err == nil && id > 0
}
