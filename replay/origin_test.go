package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
)

func TestEachScenarioOfTheSecondFormatGetsItsOwnSessions(t *testing.T) {
	const path = "testdata/format2.jsonl"
	f, err := Load(path)
	require.NoError(t, err)
	for scenario, want := range map[Scenario]string{
		{File: "testdata/a.scenario.yaml"}:       "of a",
		{File: "b.scenario.yaml", Cell: "small"}: "of b, small",
		{File: "b.scenario.yaml", Cell: "new"}:   "of b, full",
		{File: "testdata/c.scenario.yaml"}:       "of nobody",
		{}:                                       "of nobody",
	} {
		p := connect(t, f.Server(clock.Real(), Options{Scenario: scenario}))
		assert.Equal(t, want, p.says(call(1, "list", "{}")), scenario)
	}
	sample, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(sample), string(f.encode(f.header, f.comments)))
	assert.Contains(t, newScript().handshake().fixture(t).text(), `"version":1`, "it uses nothing new")
	assert.Contains(t, twoLogins(t).text(), `"version":2`, "its session has a key")
}

func TestAnOriginOutOfPlaceIsRefused(t *testing.T) {
	second := strings.Replace(fixtureHeader, "1", "2", 1)
	for text, want := range map[string]string{
		fixtureHeader + `{"session":1,"reach":"x"}`:             "a session of version 1 has no",
		second + `{"request":{"method":"ping"},"scenario":"a"}`: "only a session has",
		second + `{"session":1,"cell":"a"}`:                     "a cell and no scenario",
		second + `{"session":1,"scenario":3}`:                   "wrong kind of value",
	} {
		_, err := read("f.jsonl", strings.NewReader(text))
		require.ErrorContains(t, err, "f.jsonl:2")
		assert.ErrorContains(t, err, want)
	}
}

func TestCommentsStayBesideTheirRequests(t *testing.T) {
	pair := func(tool, inside, answer string) string {
		return `{"request":{"method":"tools/call","params":{"name":"` + tool + `"}}}` + "\n" + inside + `{"reply":` + text(0, answer) + "}\n"
	}
	path := filepath.Join(t.TempDir(), "docs.jsonl")
	resave := func(old string) string {
		require.NoError(t, os.WriteFile(path, []byte(old), 0o600))
		_, err := mustRead(t, fixtureHeader+pair("new", "", "0")+pair("b", "", "4")+pair("a", "", "5")+pair("a", "", "6")).Save(path)
		require.NoError(t, err)
		saved, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(saved)
	}
	assert.Equal(t,
		"# top\n"+fixtureHeader+pair("new", "", "0")+pair("b", "// inside b\n", "4")+pair("a", "", "5")+"# second a\n"+pair("a", "", "6")+
			"# end\n# At \"tools/call old\", which is not in the recording any more:\n# old\n",
		resave("# top\r\n"+fixtureHeader+pair("a", "", "1")+"# old\n"+pair("old", "", "0")+"  # second a\n"+pair("a", "", "2")+pair("b", "// inside b\n", "3")+"# end"))
	assert.Contains(t, resave(fixtureHeader+"<<<<<<< ours\n# past a conflict\n"), "# past a conflict\n")
}

func TestAPlaceholderOfZerosIsLikeAnyOther(t *testing.T) {
	_, p := serve(t, newScript().pair(login(1, "REDACTED-000000000000"), text(1, "is REDACTED-000000000000")).fixture(t))
	assert.Equal(t, "is mine", p.says(login(1, "mine")))
}

// secretArguments are ways for recordings to differ, each with the nth of some secrets.
var secretArguments = map[string]func(n int, secret string) string{
	"alone":     func(_ int, secret string) string { return `{"password":"` + secret + `"}` },
	"in a text": func(n int, secret string) string { return fmt.Sprintf(`{"q":"as %s get %d by %[1]s"}`, secret, n) },
	"beside a known one": func(n int, secret string) string {
		return fmt.Sprintf(`{"password":"%s","token":"REDACTED-f%011x"}`, secret, n)
	},
}

func manySecrets(t require.TestingT, count int, arguments func(int, string) string) *Fixture {
	s := newScript()
	for n := range count {
		s.pair(call(n, "get", arguments(n, fmt.Sprintf("REDACTED-%012x", n))), text(n, fmt.Sprint(n)))
	}
	return s.fixture(t)
}

func TestRecordingsWithSecretsAreToldApartInAnyOrder(t *testing.T) {
	for _, name := range []string{"in a text", "beside a known one"} {
		arguments := secretArguments[name]
		_, p := serve(t, manySecrets(t, 20, arguments))
		for n := 19; n >= 0; n-- {
			assert.Equal(t, fmt.Sprint(n), p.says(call(n, "get", arguments(n, fmt.Sprint("s", n)))), name)
		}
		assert.Contains(t, p.says(call(1, "get", arguments(3, "s3"))), "used up", name)
		assert.Contains(t, p.says(call(1, "get", arguments(3, "other"))), "never seen", name)
	}
}
