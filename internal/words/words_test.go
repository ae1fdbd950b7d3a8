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

func TestCommas(t *testing.T) {
	for n, want := range map[int]string{0: "0", 999: "999", 1000: "1,000", -100: "-100", -1234567: "-1,234,567"} {
		assert.Equal(t, want, Commas(n))
	}
}

func TestShortenCutsBetweenCharacters(t *testing.T) {
	assert.Equal(t, "漢字", Shorten("漢字", 6))
	assert.Equal(t, "漢…", Shorten("漢字", 5))
}
