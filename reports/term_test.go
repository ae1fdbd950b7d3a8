package reports

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/words"
)

func drawn(t require.TestingT, width int, draw func(*term)) string {
	var b strings.Builder
	tm := newTerm(&b)
	tm.width = width
	draw(tm)
	require.NoError(t, tm.flush())
	return b.String()
}

func TestColourFollowsTheEnvironment(t *testing.T) {
	ok := func(tm *term) { tm.line(good.of("ok")) }
	t.Setenv("NO_COLOR", "")
	t.Setenv("CLICOLOR_FORCE", "")
	assert.Equal(t, "ok\n", drawn(t, 0, ok), "a pipe")
	t.Setenv("CLICOLOR_FORCE", "1")
	assert.Equal(t, "\x1b[32mok\x1b[0m\n", drawn(t, 0, ok))
	t.Setenv("NO_COLOR", "1")
	assert.Equal(t, "ok\n", drawn(t, 0, ok))
}

func TestTableFitsTheTerminalAndIsWholeOnAPipe(t *testing.T) {
	draw := func(tm *term) {
		tb := tm.table("TOOL", "TOKENS", "WHY").right(1).wrap(2)
		tb.row("mcp.docs.search_everything", words.Commas(12345), "it has a long description")
		tb.row("漢字", 7)
		tb.draw()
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
			drawn(t, width, func(tm *term) { tm.paragraph(nil, text) }),
			drawn(t, width, func(tm *term) { tb := tm.table().wrap(0); tb.row(bad.of(text)); tb.draw() }),
		} {
			assert.NotRegexp(t, `(?m)^\s*::`, out)
			assert.Equal(t, squeeze.Replace(text), squeeze.Replace(ansi.Strip(out)))
		}
	})
}

func TestFigures(t *testing.T) {
	assert.Equal(t, []string{"0", "999", "1,000", "-100", "-1,234,567"}, []string{words.Commas(0), words.Commas(999), words.Commas(1000), words.Commas(-100), words.Commas(-1234567)})
	assert.Equal(t, []string{"", "▏", "██▌", "█████"}, []string{bar(0, 10, 5), bar(1, 1e6, 5), bar(5, 10, 5), bar(20, 10, 5)})
}

func TestErrorsAreRedactedEscapedAndCutShort(t *testing.T) {
	errs := []error{
		diag.Pos{File: "a.yaml", Line: 2, Source: "  token: hunter2"}.Errorf("bad \x1b[2J").Hintf("not hunter2"),
		fmt.Errorf("both %w and %w", errors.New("hunter2"), errors.New("more\n::error::x")),
	}
	for range 30 {
		errs = append(errs, errors.Join(errors.New("again")))
	}
	var b strings.Builder
	require.NoError(t, Error(&b, "x: ", errors.Join(errs...), strings.NewReplacer("hunter2", "[hidden]").Replace))
	assert.Equal(t, `x: a.yaml:2: bad \x1b[2J
  2 | token: [hidden]
  hint: not [hidden]
x: both [hidden] and more
:\x3aerror::x
`+strings.Repeat("x: again\n", 18)+"x: and 12 more errors\n", b.String())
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
