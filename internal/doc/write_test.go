package doc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/doc"
)

func anyNode(depth int) *rapid.Generator[*doc.Node] {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-c0-9 ./*:#&!,{}"'\\\n<-]{0,12}`),
		rapid.SampledFrom([]string{"true", "No", "1e3", "007", "2s", "~", "<<", ".inf", "0x1f"}))
	return rapid.Custom(func(t *rapid.T) *doc.Node {
		n := &doc.Node{Kind: doc.Kind(rapid.IntRange(0, min(3+2*depth, 5)).Draw(t, "kind"))}
		switch n.Kind {
		case doc.Bool:
			n.Text = "true"
		case doc.Number:
			n.Text = rapid.SampledFrom([]string{"0", "-1", "1.0", "1e3", "9007199254740993", "123456789012345678901234567890"}).Draw(t, "number")
		case doc.String:
			n.Text = text.Draw(t, "text")
		case doc.List:
			n.Items = rapid.SliceOfN(anyNode(depth-1), 0, 6).Draw(t, "items")
		case doc.Object:
			for _, key := range rapid.SliceOfN(text, 0, 6).Draw(t, "keys") {
				n = n.With(key, anyNode(depth-1).Draw(t, "value"))
			}
		}
		return n
	})
}

func TestWrittenYAMLReadsBackAsTheSameJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := (*doc.Node)(nil).With("value", anyNode(3).Draw(t, "value"))
		got, err := doc.ParseYAML("written.yaml", want.YAML())
		require.NoError(t, err, want.YAML())
		require.Equal(t, string(want.JSON()), string(got.JSON()), want.YAML())
	})
}

func TestTOMLReadsBackAsItWas(t *testing.T) {
	tree := new(doc.Node).With("a.b", doc.Str("say \"hi\"\x7f\n")).With("table", new(doc.Node).
		With("list", doc.StrList([]string{"漢", ""})).With("seconds", doc.Num(1.5)).With("on", doc.Boolean(true)).With("empty", new(doc.Node).Only()))
	back, err := doc.ParseTOML("f.toml", tree.TOML())
	require.NoError(t, err, tree.TOML())
	assert.JSONEq(t, string(tree.JSON()), string(back.JSON()))
}
