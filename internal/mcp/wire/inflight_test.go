package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInFlightTellsSharedIDsApartByExchange(t *testing.T) {
	var table InFlight[string]
	first, second, text := table.Add(1, "1", "first"), table.Add(2, "1", "second"), table.Add(0, `"7"`, "text")

	assert.Same(t, second, table.Answered(2, "1"))
	assert.Same(t, second, table.Answered(2, "null"), "an error with no id belongs to its exchange")
	assert.Same(t, first, table.Answered(9, "1"), "a resumed stream")
	assert.Same(t, text, table.Answered(0, "7"))
	assert.Nil(t, table.Answered(0, "null"))
	assert.Nil(t, table.Find(9, "1"))
	assert.Same(t, text, table.Find(0, `"7"`))
	assert.Equal(t, []*Pending[string]{first, second, text}, table.All())

	assert.True(t, table.Remove(first))
	assert.False(t, table.Remove(first))
	assert.Empty(t, table.On(1))
	assert.Equal(t, []*Pending[string]{second}, table.WithID("1"))
	assert.Equal(t, 2, table.Len())
}
