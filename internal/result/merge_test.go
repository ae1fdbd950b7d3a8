package result

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sampleFile = "testdata/format1.json"

func sample(t *testing.T) *Run {
	t.Helper()
	run, err := Load(sampleFile)
	require.NoError(t, err)
	return run
}

func saved(t *testing.T, contents ...any) (paths []string) {
	t.Helper()
	dir := t.TempDir()
	for i, content := range contents {
		data, err := json.Marshal(content)
		require.NoError(t, err)
		if text, ok := content.(string); ok {
			data = []byte(text)
		}
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("%d.json", i)))
		require.NoError(t, os.WriteFile(paths[i], data, 0o600))
	}
	return paths
}

func TestFormatOneIsReadWithoutLoss(t *testing.T) {
	want, err := os.ReadFile(sampleFile)
	require.NoError(t, err)
	got, err := json.Marshal(sample(t))
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
}

func TestLoadReadsWhatPowerShellRedirects(t *testing.T) {
	text, err := os.ReadFile(sampleFile)
	require.NoError(t, err)
	utf16 := []byte{0xff, 0xfe}
	for _, b := range []byte(strings.ReplaceAll(string(text), "\n", "\r\n")) {
		utf16 = append(utf16, b, 0)
	}
	run, err := Load(saved(t, string(utf16))[0])
	require.NoError(t, err)
	assert.Equal(t, sample(t), run)
}

func TestLoadRefusesWhatIsNotAResult(t *testing.T) {
	for text, want := range map[string]string{
		``:                     "0.json:1: not a saved result",
		"{\n\"format\": 1,\n]": "0.json:3: not a saved result",
		`{"format": 1, "scenarios": [{"clock": "wall"}]}`:                `there is no clock "wall"`,
		`{"mcpServers": {}}`:                                             `it has no "format"`,
		`[]`:                                                             "it cannot be a JSON array",
		`{"scenarios": "new", "format": 2}`:                              "has format 2, and this mcpbench reads up to 1",
		"{\"format\": 1,\n\"passed\": 1}":                                "0.json:2: not a saved result: passed cannot be a JSON number",
		`{"format": 1, "passed": true}`:                                  "it has no scenarios",
		`{"format": 1, "scenarios": [null]}`:                             "a scenario is null",
		`{"format": 1, "shard": {"index": 3}}`:                           "there is no shard 3/0",
		`{"format": 1, "passed": true, "scenarios": [{}]}`:               "it claims a pass",
		`{"format": 1, "scenarios": [{"passed": true, "checks": [{}]}]}`: "it claims a pass",
	} {
		_, err := Load(saved(t, text)[0])
		assert.ErrorContains(t, err, want, text)
	}
}

func shard(index, count int, suite string, scenarios ...*Scenario) *Run {
	run := &Run{Format: Format, Passed: true, Shard: &Shard{index, count, suite}, Scenarios: scenarios}
	for _, s := range scenarios {
		run.Passed = run.Passed && s.Passed
	}
	return run
}

func TestMergedShardsEqualOneRun(t *testing.T) {
	whole := sample(t)
	whole.Scenarios[1].File = whole.Scenarios[0].File // a matrix, whose names are not in order
	s := whole.Scenarios
	merged, err := Merge(saved(t, shard(3, 4, "x", s[2]), shard(4, 4, "x"), shard(1, 4, "x", s[0], s[1]), shard(2, 4, "x"))...)
	require.NoError(t, err)
	assert.Equal(t, whole, merged)
}

func TestMergeRefusesAnythingButOneWholeSuite(t *testing.T) {
	whole := sample(t)
	a, b := whole.Scenarios[0], whole.Scenarios[1]
	for want, runs := range map[string][]any{
		"missing shard 2/3":                 {shard(1, 3, "x", a), shard(3, 3, "x", b)},
		"10/2000000000, 11/2000000000, ...": {shard(1, 2e9, "x", a)},
		"shard 1/2 is also in":              {shard(1, 2, "x", a), shard(1, 2, "x", a)},
		"a shard of another suite":          {shard(1, 2, "x", a), shard(2, 2, "y", b)},
		"this is one of 3 shards":           {shard(1, 2, "x", a), shard(2, 3, "x", b)},
		"this is a whole run":               {whole, shard(1, 1, "x")},
		`stays small" is also in`:           {whole, whole},
		"results hold no scenario":          {shard(1, 1, "x")},
	} {
		_, err := Merge(saved(t, runs...)...)
		assert.ErrorContains(t, err, want)
	}
}
