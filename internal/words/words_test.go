package words

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCount(t *testing.T) {
	assert.Equal(t, "0 calls", Count(0, "call"))
	assert.Equal(t, "1 call", Count(1, "call"))
	assert.Equal(t, "1,200 calls", Count(1200, "call"))
}

func TestCommandQuotesOnlyWhatWouldBeMisread(t *testing.T) {
	assert.Equal(t, `node "my server.js" "" --port=1`, Command([]string{"node", "my server.js", "", "--port=1"}))
}

func TestStderrTailIsBounded(t *testing.T) {
	assert.Empty(t, StderrTail("\r\n"))
	assert.Equal(t, strings.Repeat("\nstderr: again", 9)+"\nstderr: "+strings.Repeat("x", 300),
		StderrTail(strings.Repeat("again\r\n", 50)+strings.Repeat("x", 1000)))
}
