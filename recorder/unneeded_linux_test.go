package recorder

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestAPruneThatDiesAfterMakingRoomHasHarmedNoOtherSession(t *testing.T) {
	s := newStore(t)
	for i := range 90 {
		save(t, s, newScript(trace.Recorded).call("a", `{}`, text(strings.Repeat(fmt.Sprint(i, " "), 1+i%7*i%5*9000))), Options{})
	}
	require.NoError(t, s.transact(func(tx *tx) { tx.deleteSession(4) })) // which leaves free pages
	var doomed []*Session
	var want []*Call
	calls := collect(t, s.Calls(Filter{}))
	for i, session := range collect(t, s.Sessions(0)) {
		if i%3 == 0 {
			doomed = append(doomed, session)
		} else {
			want = append(want, calls[i])
		}
	}
	require.NoError(t, s.disconnect())
	file, err := os.OpenFile(s.Path(), os.O_WRONLY, 0)
	require.NoError(t, err)
	require.NoError(t, withImage(s.Path(), doomed, func(r remains) error {
		assert.False(t, makeRoom(file, r, 100<<20))
		assert.True(t, makeRoom(file, r, 500<<10))
		return nil
	}))
	require.NoError(t, file.Close())

	assert.Equal(t, "ok", queryText(t, s, `PRAGMA integrity_check`))
	_, err = s.Prune(Pruning{Sessions: sessionIDs(doomed)})
	require.NoError(t, err)
	assert.Equal(t, want, collect(t, s.Calls(Filter{})))
}
