package recorder

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func simulated() *script {
	s := newScript(trace.Run).call("a", `{}`, text(strings.Repeat("word ", 20_000)))
	s.Simulated = true
	return s
}

func fileSize(t *testing.T, s *Store) int64 {
	t.Helper()
	require.NoError(t, s.Close())
	info, err := os.Stat(s.Path())
	require.NoError(t, err)
	return info.Size()
}

func TestOnlyTheSimulatedSessionsOfOlderRunsExpire(t *testing.T) {
	s := sample(t) // whose second session is a simulated run of the release
	first := Options{Run: NewRun()}
	kept := []int64{1, 2, save(t, s, newScript(trace.Run), first), save(t, s, newScript(trace.Served), Options{})}
	kept = append(kept, begin(t, s, simulated(), first).id)
	save(t, s, simulated(), first)
	for i := range 3 {
		run := Options{Run: NewRun()}
		if ids := []int64{save(t, s, simulated(), run), save(t, s, simulated(), run)}; i > 0 {
			kept = append(kept, ids...)
		}
		require.NoError(t, s.Expire(2))
	}
	assert.Equal(t, kept, sessionIDs(collect(t, s.Sessions(0))))
}

func TestTheFileStopsGrowing(t *testing.T) {
	s := newStore(t)
	var sizes []int64
	for range 12 {
		save(t, s, simulated(), Options{Run: NewRun()})
		require.NoError(t, s.Expire(2))
		sizes = append(sizes, fileSize(t, s))
	}
	assert.Equal(t, sizes[5], sizes[11])
}

func TestReadingAndPruningUpgradeNothingAndAnOpenRecorderOfFormat1GoesOn(t *testing.T) {
	s := sample(t)
	older := openAt(t, s.Path())
	script := newScript(trace.Recorded)
	r := begin(t, older, script, Options{})
	_, err := s.Prune(Pruning{Sessions: []int64{1}})
	require.NoError(t, err)
	assert.Equal(t, "1", queryText(t, s, `PRAGMA user_version`))

	const tables = `SELECT group_concat(sql) FROM sqlite_schema WHERE type != 'view' AND tbl_name NOT IN ('expiring', 'member')`
	before := queryText(t, s, tables)
	save(t, s, simulated(), Options{Run: NewRun()})
	assert.Equal(t, "3", queryText(t, s, `PRAGMA user_version`))
	assert.Equal(t, before, queryText(t, s, tables), "the release's statements still fit")
	r.goOn(t, older, script.call("a", `{}`, text("b")))
}

// The sample was made by mcpbench run, twice over a simulated scenario with
// probes and then once over a live one. It is never made again.
func TestADatabaseOfFormat2StillReadsAndExpires(t *testing.T) {
	data, err := os.ReadFile("testdata/format2.db")
	require.NoError(t, err)
	s := newStore(t)
	require.NoError(t, os.WriteFile(s.Path(), data, 0o600))
	run, err := s.Load(2)
	require.NoError(t, err)
	probes, err := run.Probes()
	require.NoError(t, err)
	require.Len(t, probes, 1)
	assert.Equal(t, "mcp.docs.wipe", probes[0].Requests(trace.ServerSide)[1].Name())
	live, err := s.Load(3)
	require.NoError(t, err)
	assert.Equal(t, []any{int64(3), 1}, []any{live.Calls()[0].ID, live.Calls()[0].Serial})

	save(t, s, simulated(), Options{Run: NewRun()})
	require.NoError(t, s.Expire(2))
	assert.Equal(t, []int64{2, 3, 4}, sessionIDs(collect(t, s.Sessions(0))))
}

// leftBehind copies a store as a kill leaves it: with a WAL, and no index of that.
func leftBehind(t *testing.T, from *Store) *Store {
	t.Helper()
	s := newStore(t)
	for _, suffix := range []string{"", "-wal"} {
		data, err := os.ReadFile(from.Path() + suffix)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(s.Path()+suffix, data, 0o600))
	}
	return s
}

func TestAStoreThatCannotBeWrittenIsReadWholeAndLeftAsItIs(t *testing.T) {
	written, _ := fourDays(t)
	for sessions, s := range map[int]*Store{2: sample(t), 4: leftBehind(t, written)} {
		before := files(t, s)
		db, err := openFile(s.Path(), readOnly(s.Path()))
		require.NoError(t, err)
		s.db = db
		assert.Len(t, collect(t, s.Sessions(0)), sessions)
		assert.NotEmpty(t, collect(t, s.Calls(Filter{}))[0].Result)
		require.NoError(t, s.Close())
		assert.Equal(t, before, files(t, s), "nothing is migrated or made")
	}
}

func TestShrinkingKeepsTheRestWholeAndUsesNoIDAgain(t *testing.T) {
	written, _ := fourDays(t)
	execute(t, written, `CREATE TABLE "my notes" (x); INSERT INTO "my notes" VALUES ('mine')`)
	s := leftBehind(t, written)
	all, want := collect(t, s.Sessions(0)), collect(t, s.Calls(Filter{}))[1:3]
	require.NoError(t, s.shrink([]*Session{all[0], all[3]}, 0))
	assert.NotContains(t, files(t, s), "MONDAY")
	assert.Equal(t, want, collect(t, s.Calls(Filter{})))
	assert.Equal(t, int64(5), save(t, s, everything(), Options{}))
	for query, want := range map[string]string{`PRAGMA integrity_check`: "ok", `PRAGMA journal_mode`: "wal", `SELECT x FROM "my notes"`: "mine"} {
		assert.Equal(t, want, queryText(t, s, query))
	}
}

func TestAStoreThatAnotherProgramHasOpenIsNotShrunk(t *testing.T) {
	shortenBusyTimeout(t)
	s, _ := fourDays(t)
	other, err := openFile(s.Path(), url.Values{})
	require.NoError(t, err)
	defer other.Close()
	require.ErrorContains(t, s.shrink(collect(t, s.Sessions(0)), 0), "another program has the database open")
	assert.Len(t, collect(t, s.Sessions(0)), 4)
}

func TestALockCostsOneWaitAndStoringGoesOnOnceItIsFree(t *testing.T) {
	shortenBusyTimeout(t)
	s, _ := fourDays(t)
	unlock := lock(t, s)
	require.ErrorContains(t, s.Save(simulated().Trace, Options{}), "locked")
	tries := 0
	err := s.transactWhen(func() bool { tries++; return true }, func(*tx) {})
	require.ErrorContains(t, err, "locked")
	assert.Equal(t, 1, tries)
	unlock()
	assert.Equal(t, int64(5), save(t, s, simulated(), Options{}))
}
