package recorder

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestASearchFindsEachCallOnceHoweverItIsCutUp(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded)
	for n := 1; n <= 20; n++ {
		script.call("a", `{}`, text(fmt.Sprint("Rest ", n%7)))
	}
	save(t, s, script, Options{})
	for _, c := range []struct {
		last  int
		wait  time.Duration
		pages int
	}{{0, time.Hour, 1}, {2, time.Hour, 2}, {0, -time.Hour, 20}} {
		var ids []int64
		pages := 0
		for rest := int64(0); pages == 0 || rest != 0; pages++ {
			var err error
			rest, err = s.Search(Filter{Text: "REST 1", Last: c.last}, rest, time.Now().Add(c.wait), func(c *Call) { ids = append(ids, c.ID) })
			require.NoError(t, err)
		}
		assert.Equal(t, []int64{15, 8, 1}, ids)
		assert.Equal(t, c.pages, pages)
	}
}
