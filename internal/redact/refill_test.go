package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARefilledValueIsHiddenAgainWhereverItStands(t *testing.T) {
	const value = "correct-horse-battery-staple"
	first, err := New(Rules{}, nil)
	require.NoError(t, err)
	first.JSON([]byte(`{"password":"` + value + `"}`))
	stored := first.Text("open " + value)
	require.NotContains(t, stored, value)

	env := []string{"PLAIN=" + value}
	later, err := New(Rules{}, env)
	require.NoError(t, err)
	filled, _ := later.Refill(stored, env)
	require.Equal(t, "open "+value, filled)
	assert.Equal(t, stored, later.Text(filled))
}
