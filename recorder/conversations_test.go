package recorder

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func shortSession() *script { return newScript(trace.Recorded).call("a", `{}`, text("b")) }

// members describes each conversation as its id and its sessions.
func members(t *testing.T, s *Store, before int64) (all []string) {
	t.Helper()
	for _, c := range collect(t, s.Conversations(before)) {
		all = append(all, fmt.Sprint(c.ID, sessionIDs(c.Sessions)))
	}
	return all
}

func TestTheSessionsOfAHostsRunAreOneConversation(t *testing.T) {
	s := sample(t)
	reader := openAt(t, s.Path())
	assert.Equal(t, []string{"2 [2]", "1 [1]"}, members(t, reader, 0), "format 1, as it is")
	stored := collect(t, reader.Calls(Filter{}))
	for _, hostRun := range []string{"a", "b", "a", "", "a"} {
		save(t, s, shortSession(), Options{HostRun: hostRun})
	}
	assert.Equal(t, []string{"6 [6]", "4 [4]", "3 [3 5 7]", "2 [2]", "1 [1]"}, members(t, reader, 0))
	assert.Equal(t, []string{"2 [2]", "1 [1]"}, members(t, reader, 3))
	assert.Equal(t, stored, collect(t, reader.Calls(Filter{}))[:len(stored)], "the upgrade keeps what was there")
	assert.Equal(t, "1,2,3,4,3,6,3", queryText(t, s, `SELECT group_concat(conversation ORDER BY id) FROM sessions`))
	assert.Equal(t, "3,5,7", queryText(t, s, `SELECT group_concat(session ORDER BY id) FROM calls WHERE conversation = 3`))
	_, err := s.Conversation(5)
	require.ErrorIs(t, err, ErrNotFound)

	_, err = s.Scrub(collect(t, s.Sessions(0)), nil)
	require.NoError(t, err)
	_, err = s.Prune(Pruning{Sessions: []int64{3, 4}})
	require.NoError(t, err)
	save(t, s, shortSession(), Options{HostRun: "a"})
	assert.Equal(t, []string{"6 [6]", "3 [5 7 8]", "2 [2]", "1 [1]"}, members(t, reader, 0))
}

func TestAConversationSumsUpItsSessionsAndInterleavesTheirEvents(t *testing.T) {
	s := newStore(t)
	first := shortSession().send(`{"jsonrpc":"2.0","id":9,"method":"initialize","params":{"clientInfo":{"name":"agent"}}}`)
	second := newScript(trace.Recorded).call("c", `{}`, failure("no"))
	second.Name, second.Started = "notes", first.Started.Add(-500*time.Microsecond)
	save(t, s, first, Options{HostRun: "a"})
	save(t, s, second, Options{HostRun: "a"})
	c, err := s.Conversation(1)
	require.NoError(t, err)
	assert.Equal(t, &Conversation{
		ID: 1, Client: "agent", Sessions: c.Sessions, Names: []string{"docs", "notes"},
		Started: second.Started, Duration: 6500 * time.Microsecond, Calls: 2, Failed: 1,
	}, c)

	timeline := s.ConversationTimeline(map[int64]int{2: 2})
	var order []int64
	for _, e := range collect(t, timeline.Until(c)) {
		order = append(order, e.Session.ID)
	}
	assert.Equal(t, []int64{1, 1, 2, 1, 2, 1, 2, 1, 1}, order)
	assert.Empty(t, collect(t, timeline.Until(c)))
}

func TestAConversationsCallsComeInPagesEitherWay(t *testing.T) {
	s := newStore(t)
	for _, hostRun := range []string{"a", "b", "a"} {
		script := newScript(trace.Recorded)
		for range 200 {
			script.call("a", `{}`, text("b"))
		}
		save(t, s, script, Options{HostRun: hostRun})
	}
	ids := func(f Filter) (all []int64) {
		f.Conversation = 1
		for _, c := range collect(t, s.Calls(f)) {
			require.Equal(t, int64(1), c.Conversation)
			all = append(all, c.ID)
		}
		return all
	}
	all := ids(Filter{})
	assert.Len(t, all, 400)
	assert.True(t, slices.IsSorted(all))
	assert.Equal(t, []int64{200, 401, 402}, ids(Filter{After: 199, Before: 403}))
	assert.Equal(t, []int64{402, 401, 200}, ids(Filter{After: 199, Before: 403, Newest: true}))
	assert.Equal(t, []int64{200, 401}, ids(Filter{Before: 402, Last: 2}))
	assert.Equal(t, []int64{600}, ids(Filter{After: 599, Last: 5}))
}

func TestAProvokedFailureStaysExpected(t *testing.T) {
	s := newStore(t)
	save(t, s, newScript(trace.Run).call("a", `{}`, failure("real")), Options{})
	save(t, s, newScript(trace.Recorded).call("a", `{}`, failure("meant")), Options{Provoked: true})
	_, err := s.Scrub(collect(t, s.Sessions(0)), nil)
	require.NoError(t, err)
	assert.Len(t, collect(t, s.Calls(Filter{Failed: true})), 2)
	unexpected := collect(t, s.Calls(Filter{Failed: true, Unexpected: true}))
	require.Len(t, unexpected, 1)
	assert.Equal(t, int64(1), unexpected[0].Session)
}
