package budget

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// agreed is the setup of which testdata/baseline-1.json is the baseline.
func agreed() Setup {
	docs := server("docs", tool("search", 40), tool("export", 100))
	docs.Instructions = "Search first."
	return setup("full", docs, server("mail", tool("send", 20)))
}

func gated(t *testing.T, growth string, setups ...Setup) *Report {
	t.Helper()
	b, err := LoadBaseline("testdata/baseline-1.json", "o200k_base")
	require.NoError(t, err)
	gate := &Gate{Baseline: b, Whole: true}
	require.NoError(t, gate.Growth.Set(growth))
	return report(Options{Gate: gate}, setups...)
}

func TestBaselineOfFormat1StillOpensAndIsWrittenTheSameInAnyOrder(t *testing.T) {
	r := gated(t, "0", agreed())
	assert.True(t, r.Passed)
	assert.Empty(t, r.Gate.Comparisons[0].Changes)

	shuffled := agreed()
	tools := shuffled.Catalogs[0].Tools
	tools[0], tools[1] = tools[1], tools[0]
	path := filepath.Join(t.TempDir(), "ci", "budget.json")
	require.NoError(t, SaveBaseline(path, report(Options{}, shuffled), true))
	assert.Equal(t, read(t, "testdata/baseline-1.json"), read(t, path))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestGrowthFailsAboveWhatIsAllowedAndNamesTheTools(t *testing.T) {
	s := agreed()
	s.Catalogs[0].Tools[0] = tool("search", 52)
	s.Catalogs[1].Tools[0] = tool("send", 18)
	assert.True(t, gated(t, "10", s).Passed)
	assert.True(t, gated(t, "5%", s).Passed)
	assert.False(t, gated(t, "3%", s).Passed)
	failures := gated(t, "9", s).Failures
	require.Len(t, failures, 1)
	assert.Regexp(t, `^grew by 10 tokens, from \d+ to \d+, and may grow by 9: mcp.docs.search \+12$`, failures[0].String())
}

func TestGrowthRefusesWhatIsNoAmount(t *testing.T) {
	for _, text := range []string{"", "-1", "-1%", "1.5", "NaN%", "Inf%", "lots"} {
		require.Error(t, new(Growth).Set(text), text)
	}
}

func TestWhatARuleHidesIsASaving(t *testing.T) {
	s := agreed()
	s.Catalogs[0].Tools[1].Hidden = true
	s.Catalogs, s.Withheld = s.Catalogs[:1], []string{"mail"}
	r := gated(t, "0", s)
	assert.Empty(t, r.Failures)
	assert.Len(t, r.Gate.Comparisons[0].Changes, 2)
}

func TestWhatIsMissingIsNeverASaving(t *testing.T) {
	for want, lose := range map[string]func(*Setup){
		"no rule hides them: mcp.docs.export -": func(s *Setup) { s.Catalogs[0].Tools = s.Catalogs[0].Tools[:1] },
		"no rule hides them: mcp.mail.send -":   func(s *Setup) { s.Catalogs = s.Catalogs[:1] },
		"the count of mail is incomplete: gone": func(s *Setup) { s.Catalogs[1] = &trace.Catalog{Server: "mail", Incomplete: "gone"} },
		"schemas have become empty: mcp.mail.send": func(s *Setup) {
			s.Catalogs[1].Tools[0] = defined("send", "", `{"type":"object","properties":{}}`)
		},
	} {
		s := agreed()
		lose(&s)
		assert.Contains(t, strings.Join(texts(gated(t, "100%", s).Failures), "\n"), want)

		s.Catalogs[0].Tools[0] = tool("search", 45)
		assert.Contains(t, strings.Join(texts(gated(t, "0", s).Failures), "\n"), "grew by 5 tokens", "the loss pays for no growth")
	}
}

func TestASchemaEmptiedByADependencyFailsEveryGate(t *testing.T) {
	s := agreed()
	s.Catalogs[1].Tools[0] = defined("send", "", `{"$schema":"http://json-schema.org/draft-07/schema#"}`)
	assert.False(t, gated(t, "100%", s).Passed)
	r := report(Options{Gate: &Gate{Max: new(1_000_000)}}, s)
	assert.Equal(t, []string{"mcp.mail.send at /inputSchema: the input schema is empty, so the model cannot tell what to pass"}, texts(r.Failures))
	assert.ErrorContains(t, SaveBaseline(filepath.Join(t.TempDir(), "b.json"), r, true), "not saved")
}

func TestAnIncompleteCountFailsWithoutAGateAndIsNotSaved(t *testing.T) {
	r := report(Options{}, setup("full", &trace.Catalog{Server: "docs", Incomplete: "it did not start"}))
	assert.False(t, r.Passed)
	assert.ErrorContains(t, SaveBaseline(filepath.Join(t.TempDir(), "b.json"), r, true), "not saved")
}

func TestMaximumIsInclusiveAndNamesEnoughToCut(t *testing.T) {
	total := report(Options{}, agreed()).Profiles[0].Tokens
	assert.True(t, report(Options{Gate: &Gate{Max: &total}}, agreed()).Passed)
	failures := report(Options{Gate: &Gate{Max: new(total - 1)}}, agreed()).Failures
	require.Len(t, failures, 1)
	assert.Regexp(t, `is 1 above the maximum of \d+: mcp.docs.export \d+$`, failures[0].String())
	assert.False(t, report(Options{Gate: &Gate{Max: new(0)}}, agreed()).Passed)
}

func TestProfilesAndBaselineMustCoverEachOther(t *testing.T) {
	renamed := agreed()
	renamed.Profile = "all"
	assert.Equal(t, []string{
		"the baseline has no profile all under the host mcpbench",
		"the baseline has this profile, and the configuration does not",
	}, texts(gated(t, "0", renamed).Failures))
	assert.False(t, gated(t, "100%", under("claude", agreed())).Passed)
}

func TestSavingSomeProfilesKeepsTheOthers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "budget.json")
	require.NoError(t, SaveBaseline(path, report(Options{}, agreed()), true))
	small := report(Options{}, setup("small", server("mail", tool("send", 20))))
	require.NoError(t, SaveBaseline(path, small, false))
	assert.Contains(t, read(t, path), `"full"`)
	require.NoError(t, SaveBaseline(path, small, true))
	assert.NotContains(t, read(t, path), `"full"`)
}

func TestOtherFilesAreNeitherReadAsABaselineNorReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.json")
	for text, want := range map[string]string{
		`{"mcpServers":{}}`:     "not a budget baseline",
		`[`:                     "not a budget baseline",
		`{"budget_baseline":2}`: "upgrade mcpbench",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := LoadBaseline(path, "o200k_base")
		require.ErrorContains(t, err, want)
		require.Error(t, SaveBaseline(path, report(Options{}, agreed()), true))
		assert.Equal(t, text, read(t, path))
	}
	_, err := LoadBaseline("testdata/baseline-1.json", "cl100k_base")
	assert.ErrorContains(t, err, "counted in o200k_base")
}

func TestAToolThatTheHostDropsFailsEveryGate(t *testing.T) {
	s := under("claude", setup("full", server("docs", tool(strings.Repeat("x", 140), 1))))
	assert.True(t, report(Options{}, s).Passed)
	assert.False(t, report(Options{Gate: &Gate{Max: new(1_000_000)}}, s).Passed)
}

func TestABaselineReadsTheSameAsAnEditorSavesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "budget.json")
	saved := "\ufeff// agreed in review\n" + read(t, "testdata/baseline-1.json")
	require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(saved, "\n", "\r\n")), 0o600))
	b, err := LoadBaseline(path, "o200k_base")
	require.NoError(t, err)
	assert.True(t, report(Options{Gate: &Gate{Baseline: b}}, agreed()).Passed)
}
