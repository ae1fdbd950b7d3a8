package recorder

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestANewStoreIsPrivateAndIgnoredByGit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a #1 100%", ".mcpbench")
	s := openAt(t, filepath.Join(dir, "traces.db"))
	_, err := s.Session(1)
	require.ErrorIs(t, err, ErrNotFound)
	require.NoDirExists(t, dir, "reading creates nothing")

	begin(t, s, newScript(trace.Recorded), Options{})
	ignore, err := os.ReadFile(filepath.Join(dir, ".gitignore"))
	require.NoError(t, err)
	assert.Equal(t, "*\n", string(ignore))
	require.FileExists(t, s.Path()+"-wal")
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" {
			assert.Zero(t, info.Mode().Perm()&0o077, path)
		}
		return err
	}))
}

func TestAnEmptyFileIsMadePrivateAndAFolderIsRefused(t *testing.T) {
	s := newStore(t)
	require.NoError(t, os.WriteFile(s.Path(), nil, 0o644))
	require.NoError(t, s.check())
	info, err := os.Stat(s.Path())
	require.NoError(t, err)
	assert.True(t, info.Mode().Perm() == 0o600 || runtime.GOOS == "windows")
	require.ErrorContains(t, openAt(t, t.TempDir()).check(), "not a regular file")
}

func TestWhatIsNotOursToWriteIsRefusedUntouched(t *testing.T) {
	for message, prepare := range map[string]func(s *Store){
		"newer mcpbench": func(s *Store) {
			require.NoError(t, s.check())
			require.NoError(t, s.Close())
			execute(t, s, `PRAGMA user_version = 999`)
		},
		"another program": func(s *Store) { execute(t, s, `CREATE TABLE bookmarks (url)`) },
		"not a database":  func(s *Store) { require.NoError(t, os.WriteFile(s.Path(), []byte("my notes, at some length"), 0o600)) },
	} {
		s := newStore(t)
		prepare(s)
		before := files(t, s)
		require.ErrorContains(t, s.Save(everything().Trace, Options{}), message)
		require.ErrorContains(t, s.Begin(trace.Session{}, Options{}).Close(), message)
		_, err := s.Load(1)
		require.ErrorContains(t, err, message)
		assert.Equal(t, before, files(t, s), message)
	}
}

// sample returns a copy of the database that format 1 made of sampleScripts.
// The file is never made again: it stands for what users have on their disks.
func sample(t *testing.T) *Store {
	t.Helper()
	data, err := os.ReadFile("testdata/format1.db")
	require.NoError(t, err)
	s := newStore(t)
	require.NoError(t, os.WriteFile(s.Path(), data, 0o600))
	return s
}

func sampleScripts() []*script {
	recorded := newScript(trace.Recorded).call("search", `{"n":9007199254740993}`, text("found"))
	return []*script{recorded.request("read", `{}`).reply(`{"jsonrpc":"2.0","id":2,"error":{"code":-1,"message":"no"}}`).exit(3), everything()}
}

func TestADatabaseOfFormat1StillReads(t *testing.T) {
	s := sample(t)
	for i, want := range sampleScripts() {
		save(t, newStore(t), want, Options{})
		got, err := s.Load(int64(i + 1))
		require.NoError(t, err)
		for _, c := range append(got.Calls(), want.Calls()...) {
			c.ID = 0
		}
		got.ID = want.ID
		assert.Equal(t, want.Session, got.Session)
		assert.Equal(t, want.Events, got.Events)
	}
	assert.Len(t, collect(t, s.Calls(Filter{Failed: true})), 3)
	assert.Equal(t, int64(3), save(t, s, everything(), Options{}))
}

func TestAMigrationRunsOnceAndWholeOrNotAtAll(t *testing.T) {
	current := migrations
	t.Cleanup(func() { migrations = current })
	s := sample(t)
	migrations = append(slices.Clip(current), `CREATE TABLE later (x); SELECT no_such_function()`)
	require.ErrorContains(t, s.transact((*tx).upgrade), "no_such_function")
	assert.Equal(t, "1", queryText(t, s, `PRAGMA user_version`))
	migrations[len(current)] = `CREATE TABLE later (x)`
	require.NoError(t, s.transact((*tx).upgrade))
	require.NoError(t, s.Close())
	assert.Len(t, collect(t, s.Sessions(0)), 2)
	assert.Equal(t, fmt.Sprint(len(migrations)), queryText(t, s, `PRAGMA user_version`))
}

func queryText(t *testing.T, s *Store, query string) (text string) {
	t.Helper()
	require.NoError(t, direct(t, s).QueryRow(query).Scan(&text), query)
	return text
}

func TestViewsGiveWhatTheManualSays(t *testing.T) {
	s := newStore(t)
	for _, script := range sampleScripts() {
		save(t, s, script, Options{})
	}
	for query, want := range map[string]string{
		`origin, name, started, duration_ms, incomplete, calls, failed) FROM sessions`:                     `["record","docs","2027-01-15T08:00:00.000Z",8.0,null,2,1]`,
		`server, server_version, transport, dir, exit_code) FROM connections`:                              `["docs","1.2","stdio","/srv",3]`,
		`server, tool, outcome, latency_ms, arguments ->> 'n', result ->> '$.content[0].text') FROM calls`: `["docs","search","ok",1.0,9007199254740993,"found"]`,
		`outcome, reason, result, error ->> 'code', result_bytes) FROM calls WHERE id = 2`:                 `["error","no (code -1)",null,-1,26]`,
		`decision ->> 'approved') FROM calls WHERE id = 3`:                                                 `[1]`,
		`kind, sender, side, at_ms, data ->> 'method') FROM events WHERE event = 1`:                        `["data","client","both",2.0,"initialize"]`,
		`kind, details ->> '$.exit.code') FROM events WHERE event = 7`:                                     `["end",3]`,
	} {
		assert.Equal(t, want, queryText(t, s, "SELECT json_array("+query))
	}
}

func TestOnlyACommandThatThisUserRecordedHereIsTheirOwn(t *testing.T) {
	own := func(s *Store) bool {
		conns, err := s.Connections(1)
		require.NoError(t, err)
		require.NoError(t, s.Close())
		return conns[0].Own
	}
	s := newStore(t)
	save(t, s, everything(), Options{})
	assert.True(t, own(s))

	moved := newStore(t)
	require.NoError(t, os.WriteFile(moved.Path(), []byte(files(t, s)), 0o600))
	assert.False(t, own(moved), "a copy, as in a cloned repository")

	execute(t, s, `UPDATE connection SET info = replace(info, 'docs.js', 'other.js')`)
	assert.False(t, own(s), "an edited command")

	theirs := newStore(t)
	save(t, theirs, everything(), Options{})
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	mine := openAt(t, theirs.Path())
	save(t, mine, everything(), Options{})
	_, err := mine.Scrub(collect(t, mine.Sessions(0)), nil)
	require.NoError(t, err)
	assert.False(t, own(mine), "someone else's, though at the same path, written to and scrubbed")
}

func TestDamageIsAnErrorAndNeverAShortTrace(t *testing.T) {
	for _, damage := range []string{
		`DELETE FROM chunk`, `UPDATE chunk SET data = x'00'`, `UPDATE chunk SET heads = '[[1]]'`, `UPDATE chunk SET heads = 'x'`,
		`UPDATE chunk SET heads = replace(heads, '"spans"', '"x"')`, `UPDATE session SET events = events + 1`,
	} {
		s := newStore(t)
		save(t, s, everything(), Options{})
		execute(t, s, damage)
		_, err := s.Load(1)
		require.ErrorIs(t, err, errDamaged, damage)
	}
}
