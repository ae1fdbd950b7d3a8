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

func TestAStatelessClientCancelsOnlyItsOwnRequest(t *testing.T) {
	var table InFlight[string]
	mine, theirs, legacy := table.Add(1, "1", ""), table.Add(2, "1", ""), table.Add(3, "7", "")
	mine.Stateless, theirs.Stateless = true, true

	assert.Equal(t, []*Pending[string]{mine}, table.Cancelled(1, "1"))
	assert.Empty(t, table.Cancelled(4, "1"))
	assert.Equal(t, []*Pending[string]{legacy}, table.Cancelled(4, "7"))
	assert.Equal(t, []*Pending[string]{theirs}, table.HungUp(2))
	assert.Empty(t, table.HungUp(3))
}
