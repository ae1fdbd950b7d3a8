package escape

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBatchCommandKeepsEachWordFromCmd(t *testing.T) {
	for word, want := range map[string]string{
		"-y": "-y", "": `""`, "a&b": `"a&b"`, "a=b": `"a=b"`, `a b\`: `"a b\\"`, `\"&calc`: `"\\""&calc"`, "%X%": `"%%cd:~,%X%%cd:~,%"`,
	} {
		line, err := BatchCommand(`C:\my tools\npx.cmd`, word)
		require.NoError(t, err)
		assert.Equal(t, `/d /e:on /v:off /s /c ""C:\my tools\npx.cmd" `+want+`"`, line)
	}
	_, err := BatchCommand("npx.cmd", "a\nb")
	assert.ErrorContains(t, err, "line break")
}
