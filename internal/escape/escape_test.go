package escape

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEscapeKeepsOrdinaryWriting(t *testing.T) {
	for _, text := range []string{"naïve 漢字", "👩\u200d💻", `C:\dir`, "a\ufffdb", "## title", "a::b"} {
		assert.Equal(t, text, Line(text))
	}
	assert.Equal(t, `\x1b[1m\r\n\xff\u202e`, Controls("\x1b[1m\r\n\xff\u202e"))
}

func TestCICommandsAreEscapedOnEveryLine(t *testing.T) {
	assert.Equal(t, " :\\x3aerror::x\na #\\x23[error]", Lines(" ::error::x\na ##[error]"))
}

func TestJSONKeepsItsValue(t *testing.T) {
	const data = "{\"a\":\"##[error] \u202e \U000e0041 漢\"}"
	escaped := JSON([]byte(data))
	assert.JSONEq(t, data, escaped)
	assert.NotRegexp(t, "##|\u202e|\U000e0041", escaped)
}
