package tokens

import (
	"strings"
	"testing"

	"github.com/dlclark/regexp2/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEnginesSplitAsThePatternsSay(t *testing.T) {
	bits := rapid.SampledFrom(strings.Split("a|B|ǅ|ʰ|漢|\u0301|1|٣| | |\n|\r|\t|\u00a0|/|.|\x7f|'|'s|'LL|'Re|'v|😀", "|"))
	for pattern, piece := range map[string]func([]rune) int{o200kPattern: o200kPiece, cl100kPattern: cl100kPiece} {
		// Wrapped in a group it is another pattern, which no engine is registered for.
		interpreted := regexp2.MustCompile("(?:"+pattern+")", regexp2.None)
		rapid.Check(t, func(t *rapid.T) {
			text := []rune(strings.Join(rapid.SliceOfN(bits, 20, 200).Draw(t, "text"), ""))
			for i := range text {
				match, err := interpreted.FindRunesMatch(text[i:])
				require.NoError(t, err)
				require.Equal(t, match.String(), string(text[i:i+piece(text[i:])]))
			}
		})
	}
}

func TestALongWordIsMergedInParts(t *testing.T) {
	O200k.Load()
	match, err := regexp2.MustCompile(o200kPattern, regexp2.None).FindStringMatch(strings.Repeat("a", maxPiece+8))
	require.NoError(t, err)
	assert.Len(t, match.String(), maxPiece)
}
