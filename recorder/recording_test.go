package recorder

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A liveSession is a recording with the id of its session.
type liveSession struct {
	*Recording
	id int64
}

// begin records a script's events so far, and waits until they are stored.
func begin(t testing.TB, s *Store, script *script, opts Options) liveSession {
	t.Helper()
	script.Started = time.Now()
	r := s.Begin(script.Session, opts)
	t.Cleanup(func() { _ = r.Close() })
	for _, e := range script.Events {
		r.Write(e)
	}
	var id int64
	require.Eventually(t, func() bool {
		for session, err := range s.Sessions(1) {
			if err == nil && session.Started.Equal(script.Started) {
				id = session.ID
			}
		}
		return id != 0
	}, 30*time.Second, 5*time.Millisecond)
	awaitEvents(t, s, id, len(script.Events))
	return liveSession{r, id}
}

func awaitEvents(t testing.TB, s *Store, id int64, events int) {
	t.Helper()
	require.Eventually(t, func() bool {
		session, err := s.Session(id)
		return err == nil && session.Events == events
	}, 30*time.Second, 5*time.Millisecond)
}

// lock holds the database's write lock, as a forgotten sqlite3 shell would.
func lock(t *testing.T, s *Store) (unlock func()) {
	t.Helper()
	conn, err := direct(t, s).Conn(context.Background())
	require.NoError(t, err)
	_, err = conn.ExecContext(context.Background(), `BEGIN IMMEDIATE`)
	require.NoError(t, err)
	unlock = sync.OnceFunc(func() {
		_, err := conn.ExecContext(context.Background(), `ROLLBACK`)
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	})
	t.Cleanup(unlock)
	return unlock
}

func shortenBusyTimeout(t *testing.T) {
	before := busyTimeout
	busyTimeout = 20 * time.Millisecond
	t.Cleanup(func() { busyTimeout = before })
}

func TestALiveSessionShowsItsCallsInFlightAndKeepsTheirIDs(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded).request("slow", `{"a":1}`)
	script.Name = ""
	r := begin(t, s, script, Options{})
	session, err := s.Session(r.id)
	require.NoError(t, err)
	assert.True(t, session.Live)
	assert.NotEmpty(t, session.Incomplete)
	assert.Equal(t, []any{"docs", 1, 0}, []any{session.Name, session.Calls, session.Failed})
	running := collect(t, s.Calls(Filter{}))[0]
	assert.Equal(t, Running, running.Outcome)
	assert.Empty(t, collect(t, s.Calls(Filter{Failed: true})))

	r.Write(script.answer(text("done")).Events[len(script.Events)-1])
	require.NoError(t, r.Close())
	ended, err := s.Call(running.ID)
	require.NoError(t, err)
	assert.Equal(t, []any{trace.OK, running.Params, text("done")}, []any{ended.Outcome, ended.Params, ended.Result})
	got, err := s.Load(r.id)
	require.NoError(t, err)
	assert.Empty(t, got.Incomplete)
	assert.Equal(t, script.Events, got.Events)
	assert.NoFileExists(t, s.liveFile(r.id))
}

func TestASessionWhoseWriterDiedIsIncompleteAndItsCallsFailed(t *testing.T) {
	s := newStore(t)
	script := newScript(trace.Recorded).call("a", `{}`, text("ok")).request("slow", `{"a":1}`)
	script.Events[2].Frame.Data = []byte(`{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"docs","version":"1.2"}}}`)
	begin(t, s, script, Options{})
	// A copy is what a kill leaves: the same rows, and nobody holding the lock.
	left := filepath.Join(t.TempDir(), "left.db")
	execute(t, s, `VACUUM INTO '`+left+`'`)
	require.NoError(t, os.WriteFile(left+"-live-1", nil, 0o600))

	dead := openAt(t, left)
	session, err := dead.Session(1)
	require.NoError(t, err)
	assert.Equal(t, []any{false, unfinishedSession, 2, 1}, []any{session.Live, session.Incomplete, session.Calls, session.Failed})
	failed := collect(t, dead.Calls(Filter{Failed: true}))
	require.Len(t, failed, 1)
	assert.Equal(t, []any{trace.Unavailable, params("slow", `{"a":1}`)}, []any{failed[0].Outcome, failed[0].Params})
	got, err := dead.Load(1)
	require.NoError(t, err)
	assert.Empty(t, audit.Check(got), "the server is not blamed when the recorder is killed")
}

func TestALockHoldsNobodyUpUntilTheQueueIsFullAndLosesNothing(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded)
	r := begin(t, s, script, Options{})
	unlock := lock(t, s)
	// One is being written, one waits to be, and the rest fill the queue.
	const fitting = 2 + lockedLimit/queueLimit
	const frames = fitting + 2
	big := script.reply(strings.Repeat(".", queueLimit)).Events[3]
	var written atomic.Int64
	var writer sync.WaitGroup
	writer.Go(func() {
		for range frames {
			r.Write(big)
			written.Add(1)
		}
	})
	require.Eventually(t, func() bool { return written.Load() >= fitting }, 30*time.Second, time.Millisecond)
	assert.Never(t, func() bool { return written.Load() > fitting }, 100*time.Millisecond, time.Millisecond)
	unlock()
	writer.Wait()
	require.NoError(t, r.Close())
	awaitEvents(t, s, r.id, 3+frames)
}

func TestALongLockIsWaitedOutWhileItHoldsNobodyUp(t *testing.T) {
	shortenBusyTimeout(t)
	s, script := newStore(t), newScript(trace.Recorded)
	r := begin(t, s, script, Options{})
	unlock := lock(t, s)
	r.Write(script.reply("banner").Events[3])
	time.Sleep(10 * busyTimeout)
	unlock()
	awaitEvents(t, s, r.id, 4)
	require.NoError(t, r.Close())
}

func TestALockThatNeverEndsStopsTheRecordingAndNotTheSession(t *testing.T) {
	shortenBusyTimeout(t)
	s, script := newStore(t), newScript(trace.Recorded)
	r := begin(t, s, script, Options{})
	lock(t, s)
	big := script.reply(strings.Repeat(".", queueLimit)).Events[3]
	for range 2 * lockedLimit / queueLimit {
		r.Write(big)
	}
	require.ErrorContains(t, r.Close(), "locked")
	session, err := s.Session(r.id)
	require.NoError(t, err)
	assert.Equal(t, []any{false, unfinishedSession}, []any{session.Live, session.Incomplete})
}

func TestAFullDiskIsReportedAtOnceAndLeavesASoundIncompleteSession(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded).call("a", `{}`, text("kept"))
	failed := make(chan error, 1)
	r := begin(t, s, script, Options{Failed: func(err error) { failed <- err }})
	require.NoError(t, s.exclusive(func(tx *tx) { tx.exec(`PRAGMA max_page_count = 1`) }))
	big := script.reply(strings.Repeat(".", batchSize)).Events[5]
	for range 20 {
		r.Write(big)
	}
	require.ErrorContains(t, <-failed, "disk is full")
	require.ErrorContains(t, r.Close(), s.Path())
	got, err := s.Load(r.id)
	require.NoError(t, err)
	assert.Contains(t, got.Incomplete, "disk is full")
	assert.Equal(t, script.Events[:5], got.Events)
}

func TestAStoreThatCannotBeMadeTakesEventsAndReportsWhy(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	r := openAt(t, filepath.Join(file, "traces.db")).Begin(trace.Session{}, Options{})
	big := newScript(trace.Recorded).reply(strings.Repeat(".", batchSize)).Events[3]
	for range 20 {
		r.Write(big)
	}
	require.ErrorContains(t, r.Close(), file)
}

func TestADatabaseDeletedUnderARecordingIsReported(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	s := newStore(t)
	r := begin(t, s, newScript(trace.Recorded), Options{})
	require.NoError(t, os.Remove(s.Path()))
	require.ErrorContains(t, r.Close(), "deleted or replaced")
}

func TestManyRecordersMakeAndShareOneDatabase(t *testing.T) {
	const recorders, calls = 8, 50
	path := filepath.Join(t.TempDir(), "new", "traces.db")
	var wg sync.WaitGroup
	for range recorders {
		s := openAt(t, path)
		wg.Go(func() {
			script := newScript(trace.Recorded)
			for range calls {
				script.call("a", `{}`, text("b"))
			}
			r := s.Begin(script.Session, Options{})
			for _, e := range script.Events {
				r.Write(e)
			}
			assert.NoError(t, r.Close())
		})
	}
	wg.Wait()
	s := openAt(t, path)
	assert.Len(t, collect(t, s.Calls(Filter{})), recorders*calls)
	assert.Len(t, collect(t, s.Sessions(0)), recorders)
}

func TestATimelineGivesCallsTheirIDsFromAnyPointAndAsItGrows(t *testing.T) {
	for _, origin := range []trace.Origin{trace.Recorded, trace.Served} {
		s, script := newStore(t), newScript(origin).call("first", `{}`, text("1"))
		from := len(script.Events) + 1 // between the second call's request and its reply
		r := begin(t, s, script.call("second", `{}`, text("2")), Options{})
		session, err := s.Session(r.id)
		require.NoError(t, err)
		timeline, err := s.Timeline(session, from)
		require.NoError(t, err)
		events := collect(t, timeline.Until(session.Events))
		for _, e := range script.call("third", `{}`, text("3")).Events[session.Events:] {
			r.Write(e)
		}
		require.NoError(t, r.Close())
		ids := map[string]int64{}
		for _, m := range append(events, collect(t, timeline.Until(len(script.Events)))...) {
			for _, c := range append(m.Ended, m.Call) {
				if c != nil && c.ID != 0 {
					ids[c.Target] = c.ID
				}
			}
		}
		assert.Equal(t, map[string]int64{"second": 2, "third": 3}, ids, origin)
	}
}
