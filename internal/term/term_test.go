package term

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/words"
)

func drawn(t require.TestingT, width int, draw func(*Screen)) string {
	var b strings.Builder
	s := New(&b)
	s.Width = width
	draw(s)
	require.NoError(t, s.Flush())
	return b.String()
}

func TestColourFollowsTheEnvironment(t *testing.T) {
	ok := func(s *Screen) { s.Line(Good.Of("ok")) }
	t.Setenv("NO_COLOR", "")
	t.Setenv("CLICOLOR_FORCE", "")
	assert.Equal(t, "ok\n", drawn(t, 0, ok), "a pipe")
	t.Setenv("CLICOLOR_FORCE", "1")
	assert.Equal(t, "\x1b[32mok\x1b[0m\n", drawn(t, 0, ok))
	t.Setenv("NO_COLOR", "1")
	assert.Equal(t, "ok\n", drawn(t, 0, ok))
}

func TestTableFitsTheTerminalAndIsWholeOnAPipe(t *testing.T) {
	draw := func(s *Screen) {
		tb := s.Table("TOOL", "TOKENS", "WHY").Right(1).Wrap(2)
		tb.Row("mcp.docs.search_everything", words.Commas(12345), "it has a long description")
		tb.Row("漢字", 7)
		tb.Draw()
	}
	assert.Equal(t, `TOOL                        TOKENS  WHY
mcp.docs.search_everything  12,345  it has a long description
漢字                             7
`, drawn(t, 0, draw))
	assert.Equal(t, `TOOL             TOKENS  WHY
mcp.docs.searc…  12,345  it has a long
                         description
漢字                  7
`, drawn(t, 40, draw))
}

func TestWrappingLosesNothingAndMakesNoCommand(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	t.Setenv("CLICOLOR_FORCE", "1")
	squeeze := strings.NewReplacer(" ", "", "\n", "", `\x3a`, ":")
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab :漢")), 1, 200, -1).Draw(t, "text")
		width := rapid.IntRange(20, 60).Draw(t, "width")
		for _, out := range []string{
			drawn(t, width, func(s *Screen) { s.Paragraph(nil, text) }),
			drawn(t, width, func(s *Screen) { tb := s.Table().Wrap(0); tb.Row(Bad.Of(text)); tb.Draw() }),
		} {
			assert.NotRegexp(t, `(?m)^\s*::`, out)
			assert.Equal(t, squeeze.Replace(text), squeeze.Replace(ansi.Strip(out)))
		}
	})
}

func TestABarShowsAnyValueAboveZero(t *testing.T) {
	assert.Equal(t, []string{"", "▏", "██▌", "█████"}, []string{Bar(0, 10, 5), Bar(1, 1e6, 5), Bar(5, 10, 5), Bar(20, 10, 5)})
}

func TestProgressShowsOnlyInALongRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var short, long strings.Builder
		p, q := StartProgress(&short, 3, "scenarios"), StartProgress(&long, 3, "scenarios")
		q.Add(true)
		q.Add(false)
		time.Sleep(time.Second)
		p.Close()
		resume := q.Pause()
		time.Sleep(40 * time.Second)
		resume()
		time.Sleep(40 * time.Second)
		q.Close()
		time.Sleep(time.Minute)
		assert.Empty(t, short.String())
		assert.Equal(t, "2 of 3 scenarios, 1 failed (1m0s)\n", long.String())
	})
}
