package doc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/diag"
)

type sample struct {
	Pos   diag.Pos
	Name  string        `key:"name,required" help:"Give it a name."`
	Mode  string        `key:"mode" enum:"fast,slow"`
	Wait  time.Duration `key:"wait"`
	Count At[int]       `key:"count"`
	On    bool          `key:"on"`
	Tags  []string      `key:"tags"`
	Env   Map[string]   `key:"env"`
}

func decodeSample(t *testing.T, text string) (s sample, err error) {
	t.Helper()
	root, err := ParseYAML("f.yaml", text)
	require.NoError(t, err)
	return s, Decode(root, &s)
}

func TestDecodeKeepsOrderAndPositions(t *testing.T) {
	s, err := decodeSample(t, "name: 1.10\nwait: 1m 30s\ncount: 0\ntags: lone\nenv: {Z: True, A: 0x10}\n")
	require.NoError(t, err)
	assert.Equal(t, "1.10", s.Name)
	assert.Equal(t, 90*time.Second, s.Wait)
	assert.True(t, s.Count.Set())
	assert.Equal(t, 3, s.Count.Pos.Line)
	assert.Equal(t, []string{"lone"}, s.Tags)
	assert.Equal(t, []string{"Z", "True", "A", "0x10"}, []string{s.Env[0].Key, s.Env[0].V, s.Env[1].Key, s.Env[1].V})
}

func TestAnEmptyListDiffersFromAnAbsentOne(t *testing.T) {
	absent, err := decodeSample(t, "name: a")
	require.NoError(t, err)
	assert.Nil(t, absent.Tags)
	assert.False(t, absent.Count.Set())
	empty, err := decodeSample(t, "name: a\ntags: []")
	require.NoError(t, err)
	assert.NotNil(t, empty.Tags)
}

func TestDecodeReportsEveryMistake(t *testing.T) {
	_, err := decodeSample(t, "naem: a\nmode: fsat\nwait: 5\ncount: 1.5\non: maybe\nenv: [a]\nName: b\n")
	for _, want := range []string{
		`f.yaml:1: unknown key "naem"`, `did you mean "name"?`, `f.yaml:2: mode cannot be "fsat"`, `did you mean "fast"?`,
		"f.yaml:3: expected a duration", "f.yaml:4: expected a whole number", "f.yaml:5: expected true or false",
		"f.yaml:6: expected a mapping", `f.yaml:7: unknown key "Name"`,
	} {
		require.ErrorContains(t, err, want)
	}
	_, err = decodeSample(t, "mode: fast")
	require.ErrorContains(t, err, `the key "name" is missing`)
}

func TestYesAndNoAreTrueAndFalseWhereOneIsDue(t *testing.T) {
	root, err := ParseYAML("f.yaml", "[yes, No, ON, off, True]")
	require.NoError(t, err)
	var flags []bool
	var words []string
	require.NoError(t, Decode(root, &flags))
	require.NoError(t, Decode(root, &words))
	assert.Equal(t, []bool{true, false, true, false, true}, flags)
	assert.Equal(t, []string{"yes", "No", "ON", "off", "True"}, words)
}
