package recorder

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cutShort returns a copy of a store in which a prune of the first two sessions died after some steps.
func cutShort(t *testing.T, written *Store, steps int) (s *Store, spare string) {
	var image []byte
	require.NoError(t, withImage(leftBehind(t, written).Path(), collect(t, written.Sessions(0))[:2], func(r remains) error {
		image = r.image
		return nil
	}))
	s = leftBehind(t, written)
	path, err := filepath.EvalSymlinks(s.Path())
	require.NoError(t, err)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	spare, err = saveSpare(file, remains{image: image})
	require.NoError(t, err)
	for _, step := range replacementSteps(file, image, spare)[:steps] {
		require.NoError(t, step())
	}
	return s, spare
}

func TestAPruneThatDiesAtAnyStepLosesNoSessionThatWasToRemain(t *testing.T) {
	written, _ := fourDays(t)
	want := collect(t, written.Calls(Filter{}))[2:]
	for range 2 {
		for steps := range len(replacementSteps(nil, nil, "")) + 1 {
			s, spare := cutShort(t, written, steps)
			calls := collect(t, s.Calls(Filter{}))
			assert.Equal(t, want, calls[len(calls)-2:], steps)
			assert.Equal(t, "ok", queryText(t, s, `PRAGMA integrity_check`), steps)
			assert.Equal(t, int64(5), save(t, s, everything(), Options{}), steps)
			require.NoError(t, s.compact())
			assert.NoFileExists(t, spare, steps)
		}
		require.NoError(t, written.compact()) // and again, with nothing in the WAL
	}
}

func TestAStoreIsNotMendedFromAnotherFileThanItsSpareCopy(t *testing.T) {
	written, _ := fourDays(t)
	s, spare := cutShort(t, written, 3)
	require.NoError(t, os.WriteFile(spare, []byte(strings.Repeat("other", 1000)), 0o600))
	_, err := s.Session(3)
	require.ErrorContains(t, err, "a prune was cut short")
	assert.FileExists(t, spare)
}

func TestWithNoRoomForASpareCopyOnlyAStoreThatKeepsNothingIsOverwritten(t *testing.T) {
	usual := spareFolders
	t.Cleanup(func() { spareFolders = usual })
	spareFolders = func(database string) []string { return []string{database} } // which is no folder
	s, _ := fourDays(t)
	all := collect(t, s.Sessions(0))
	require.ErrorContains(t, s.shrink(all[:2], 0), "need a spare copy")
	assert.Len(t, collect(t, s.Sessions(0)), 4)
	require.NoError(t, s.shrink(all, 0))
	assert.Empty(t, collect(t, s.Sessions(0)))
}
