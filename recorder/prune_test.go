package recorder

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func sessionIDs(sessions []*Session) (ids []int64) {
	for _, s := range sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

// fourDays stores a session of 100 KB a day, each holding the name of its day.
func fourDays(t *testing.T) (*Store, time.Time) {
	s, start := newStore(t), time.Unix(1_700_000_000, 0)
	for i, day := range []string{"MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY"} {
		script := newScript(trace.Recorded).call("a", `{}`, failure(day+"\n"+strings.Repeat(".", 100_000)))
		script.Started = start.AddDate(0, 0, i)
		save(t, s, script, Options{})
	}
	return s, start
}

func TestPruningByAgeLeavesNothingOfTheOld(t *testing.T) {
	s, start := fourDays(t)
	for _, dryRun := range []bool{true, false} {
		pruned, err := s.Prune(Pruning{Before: start.Add(36 * time.Hour), DryRun: dryRun})
		require.NoError(t, err)
		assert.Equal(t, []int64{1, 2}, sessionIDs(pruned))
		assert.Equal(t, dryRun, strings.Contains(files(t, s), "TUESDAY"))
	}
	assert.Equal(t, []int64{3, 4}, sessionIDs(collect(t, s.Sessions(0))))
	assert.Contains(t, collect(t, s.Calls(Filter{}))[0].Result, "WEDNESDAY")
}

func TestPruningBySizeKeepsTheNewestThatFit(t *testing.T) {
	s, _ := fourDays(t)
	pruned, err := s.Prune(Pruning{MaxBytes: 420_000})
	require.NoError(t, err)
	assert.Equal(t, []int64{1, 2}, sessionIDs(pruned))
	info, err := os.Stat(s.Path())
	require.NoError(t, err)
	assert.LessOrEqual(t, info.Size(), int64(420_000))
}

func TestIDsOfPrunedSessionsAndCallsAreNotUsedAgain(t *testing.T) {
	s, _ := fourDays(t)
	_, err := s.Prune(Pruning{MaxBytes: 1})
	require.NoError(t, err)
	assert.Equal(t, int64(5), save(t, s, everything(), Options{}))
	assert.Equal(t, int64(5), collect(t, s.Calls(Filter{}))[0].ID)
}

func TestALiveSessionIsNeitherPrunedNorScrubbed(t *testing.T) {
	s, _ := fourDays(t)
	script := newScript(trace.Recorded).request("a", `{}`)
	r := begin(t, s, script, Options{})
	pruned, err := s.Prune(Pruning{MaxBytes: 1})
	require.NoError(t, err)
	assert.Len(t, pruned, 4)
	_, err = s.Prune(Pruning{Sessions: []int64{r.id}})
	require.ErrorContains(t, err, "still being recorded")
	_, err = s.Scrub(collect(t, s.Sessions(0)), nil)
	require.ErrorContains(t, err, "still being recorded")

	r.Write(script.answer(text("b")).Events[4])
	require.NoError(t, r.Close())
	assert.Equal(t, text("b"), collect(t, s.Calls(Filter{}))[0].Result)
}

func withPattern(t *testing.T, pattern string) *redact.Redactor {
	r, err := redact.New(redact.Rules{Patterns: []doc.At[string]{{V: pattern}}}, nil)
	require.NoError(t, err)
	return r
}

func TestScrubbingLeavesNoOldBytesAndKeepsIDsAndSizes(t *testing.T) {
	for _, origin := range []trace.Origin{trace.Recorded, trace.Run} {
		s, script := newStore(t), newScript(origin)
		script.Name, script.Events[0].Open.Command = "of EMP-1000", []string{"node", "EMP-1001"}
		save(t, s, everything(), Options{})
		script.call("a", `{"who":"EMP-1002"}`, failure("no EMP-1003")).stderr("EMP-1004\n").call("b", `{}`, text("fine"))
		require.NoError(t, begin(t, s, script, Options{}).Close())
		before := collect(t, s.Calls(Filter{}))

		changed, err := s.Scrub(collect(t, s.Sessions(0)), withPattern(t, `EMP-\d+`))
		require.NoError(t, err)
		assert.Equal(t, []int64{2}, sessionIDs(changed))
		assert.NotContains(t, files(t, s), "EMP-")
		after := collect(t, s.Calls(Filter{}))
		require.Len(t, after, len(before))
		for i, c := range after {
			was := before[i]
			assert.Equal(t, []any{was.ID, was.Target, was.Outcome, was.ResultSize}, []any{c.ID, c.Target, c.Outcome, c.ResultSize})
		}
		conns, err := s.Connections(2)
		require.NoError(t, err)
		assert.True(t, conns[0].Own)

		changed, err = s.Scrub(collect(t, s.Sessions(0)), withPattern(t, `EMP-\d+`))
		require.NoError(t, err)
		assert.Empty(t, changed)
	}
}

func TestScrubbingSaysSoWhenAReaderKeepsOldBytesAlive(t *testing.T) {
	shortenBusyTimeout(t)
	s, _ := fourDays(t)
	rows, err := direct(t, s).Query(`SELECT id FROM calls`)
	require.NoError(t, err)
	defer rows.Close()
	require.True(t, rows.Next())
	_, err = s.Scrub(collect(t, s.Sessions(0)), withPattern(t, `MONDAY`))
	require.ErrorContains(t, err, "old bytes remain")
}
