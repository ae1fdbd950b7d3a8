package ordered

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDistinctKeepsTheFirstOfEach(t *testing.T) {
	assert.Equal(t, []string{"b", "a", "c"}, Distinct([]string{"b", "a", "b"}, []string{"c", "a"}))
}

func TestKeysOfBothMapsAreSorted(t *testing.T) {
	assert.Equal(t, []string{"a", "b", "c"}, Keys(map[string]int{"c": 1, "b": 1}, map[string]int{"b": 1, "a": 1}))
}

func TestAPercentileIsASample(t *testing.T) {
	for percent, want := range map[int]int{25: 10, 26: 20, 50: 20, 95: 40, 100: 40} {
		assert.Equal(t, want, Percentile([]int{10, 20, 30, 40}, percent), percent)
	}
}

func TestHeadCountsWhatItLeavesOut(t *testing.T) {
	first, left := Head([]int{1, 2, 3}, 2)
	assert.Equal(t, []any{[]int{1, 2}, 1}, []any{first, left})
	first, left = Head([]int{1}, 2)
	assert.Equal(t, []any{[]int{1}, 0}, []any{first, left})
}
