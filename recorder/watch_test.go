package recorder

import (
	"context"
	"fmt"
	"iter"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A watcher reads a watch on a store of its own, which shares only the file with the writer's.
type watcher struct {
	t      *testing.T
	next   func() (Change, error, bool)
	cancel func()
}

func watching(t *testing.T, s *Store, f Filter) watcher {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	next, stop := iter.Pull2(openAt(t, s.Path()).Watch(ctx, f))
	t.Cleanup(stop)
	return watcher{t, next, cancel}
}

func describe(c Change) string {
	switch {
	case c.Call != nil:
		return fmt.Sprintf("c%d %s %s", c.Call.ID, c.Call.Target, c.Call.Outcome)
	case c.Session.Live:
		return fmt.Sprintf("s%d live", c.Session.ID)
	}
	return fmt.Sprintf("s%d ended", c.Session.ID)
}

// expect checks the next changes, and returns the first.
func (w watcher) expect(want ...string) (first Change) {
	w.t.Helper()
	for i, text := range want {
		c, err, ok := w.next()
		require.True(w.t, ok, text)
		require.NoError(w.t, err)
		require.Equal(w.t, text, describe(c))
		if i == 0 {
			first = c
		}
	}
	return first
}

// extend writes the events that a script has gained, and waits until they are stored.
func (r liveSession) extend(t *testing.T, s *Store, script *script) {
	t.Helper()
	session, err := s.Session(r.id)
	require.NoError(t, err)
	for _, e := range script.Events[session.Events:] {
		r.Write(e)
	}
	awaitEvents(t, s, r.id, len(script.Events))
}

func oneCall(tool string) *script { return newScript(trace.Run).call(tool, `{}`, text("found")) }

func TestAWatchYieldsTheNewCallsOfEverySessionUntilItsContextEnds(t *testing.T) {
	s := newStore(t)
	save(t, s, oneCall("old"), Options{})
	w := watching(t, s, Filter{})
	script := newScript(trace.Recorded).request("slow", `{}`)
	r := begin(t, s, script, Options{})
	w.expect("c2 slow running", "s2 live")

	save(t, s, oneCall("other"), Options{})
	assert.Equal(t, text("found"), w.expect("c3 other ok", "s3 ended").Call.Result)
	r.extend(t, s, script.stderr("busy\n"))
	w.expect("s2 live")
	r.extend(t, s, script.answer(failure("no")).call("last", `{}`, text("b")))
	require.NoError(t, r.Close())
	w.expect("c2 slow tool_error", "c4 last ok", "s2 ended")

	w.cancel()
	_, _, more := w.next()
	assert.False(t, more)
}

func TestAWatchWaitsForADatabaseAndCreatesNone(t *testing.T) {
	s := newStore(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*watchInterval)
	defer cancel()
	assert.Empty(t, collect(t, s.Watch(ctx, Filter{})))
	w := watching(t, s, Filter{})
	require.NoFileExists(t, s.Path())
	save(t, s, oneCall("first"), Options{})
	w.expect("c1 first ok", "s1 ended")
}

func TestAWatchCanStartWithTheNewestCalls(t *testing.T) {
	s := newStore(t)
	save(t, s, oneCall("a").call("b", `{}`, text("2")).call("c", `{}`, text("3")), Options{})
	newest, failed := watching(t, s, Filter{Last: 2}), watching(t, s, Filter{Last: 2, Failed: true})
	newest.expect("c2 b ok", "c3 c ok")
	save(t, s, oneCall("d").call("e", `{}`, failure("no")), Options{})
	newest.expect("c4 d ok", "c5 e tool_error", "s2 ended")
	failed.expect("c5 e tool_error", "s2 ended")
}

func TestAWatchYieldsTheEndOfACallThatBeganBeforeIt(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded).request("slow", `{}`)
	r := begin(t, s, script, Options{})
	w := watching(t, s, Filter{Failed: true, Text: "GONE"})
	w.expect("s1 live")
	r.extend(t, s, script.answer(failure("gone")).call("other", `{}`, failure("no")))
	w.expect("c1 slow tool_error", "s1 live")
}

func TestAWatchOnOneSessionSeesNoOtherAndStartsWithItsState(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded)
	r := begin(t, s, script, Options{})
	w := watching(t, s, Filter{Session: r.id})
	w.expect("s1 live")
	save(t, s, oneCall("other"), Options{})
	r.extend(t, s, script.call("own", `{}`, text("b")))
	require.NoError(t, r.Close())
	w.expect("c2 own ok", "s1 ended")

	watching(t, s, Filter{Session: r.id}).expect("s1 ended")
	_, err, _ := watching(t, s, Filter{Session: 9}).next()
	require.ErrorIs(t, err, ErrNotFound)
}

func TestAWatchSeesThatAWriterDied(t *testing.T) {
	s := newStore(t)
	begin(t, s, newScript(trace.Recorded).request("slow", `{}`), Options{})
	// A copy with its lock held stands for the writer, and dropping the lock for its death.
	left := newStore(t)
	execute(t, s, `VACUUM INTO '`+left.Path()+`'`)
	require.NoError(t, left.check())
	lock, err := left.markLive(1)
	require.NoError(t, err)
	w := watching(t, left, Filter{})
	w.expect("s1 live")
	require.NoError(t, lock.Close())
	w.expect("c1 slow unavailable", "s1 ended")
}

func TestAWatchLosesNothingOfABurstAndOutlastsAPrune(t *testing.T) {
	const calls = 2*pageSize + 3
	s, script := newStore(t), newScript(trace.Recorded)
	r := begin(t, s, script, Options{})
	w := watching(t, s, Filter{Brief: true})
	w.expect("s1 live")
	for range calls {
		script.request("a", `{}`)
	}
	expectAll := func(outcome trace.Outcome) {
		for i := range calls {
			w.expect(fmt.Sprintf("c%d a %s", i+1, outcome))
		}
		w.expect("s1 live")
	}
	r.extend(t, s, script)
	expectAll(Running)
	for i := range calls {
		script.reply(string(wire.NewResult(fmt.Sprint(i+1), text(strings.Repeat(".", i)))))
	}
	r.extend(t, s, script)
	expectAll(trace.OK)

	require.NoError(t, r.Close())
	_, err := s.Prune(Pruning{Sessions: []int64{r.id}})
	require.NoError(t, err)
	save(t, s, oneCall("next"), Options{})
	w.expect(fmt.Sprintf("c%d next ok", calls+1), "s2 ended")
}

func TestAWatchOnADeletedDatabaseFails(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	s := newStore(t)
	require.NoError(t, s.check())
	w := watching(t, s, Filter{})
	require.NoError(t, os.Remove(s.Path()))
	_, err, _ := w.next()
	require.ErrorContains(t, err, "deleted or replaced")
}
