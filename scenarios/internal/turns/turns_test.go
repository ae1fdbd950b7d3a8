package turns

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
)

func TestMain(m *testing.M) { testhome.Wrap(m).Run() }

// The sample is as version 1 wrote it, and never changes.
const samplePath = "testdata/v1.turns.jsonl"

func sampleTrials() []*Trial {
	first := &llm.Offer{API: "openai", Model: "m", MaxTokens: 9, Settings: `{"temperature":0}`, System: "Be brief.", Instructions: "# docs\nAsk.",
		Tools: []llm.Tool{{Name: "search", Description: "Finds.", Schema: `{"maximum":9007199254740993}`}}}
	later := &llm.Offer{API: "openai", Model: "m", MaxTokens: 9}
	user := Turn{Message: llm.Message{Role: llm.User, Text: "Find 漢."}}
	return []*Trial{
		{Key: Key{"small", 1}, Turns: []Turn{
			user,
			{Offer: first, Took: time.Second, Message: llm.Message{Role: llm.Assistant, InputTokens: 30, OutputTokens: 4, Calls: []llm.Call{
				{ID: "a", Tool: "search", Arguments: `{"z":1.10,"a":[]}`}, {ID: "b", Tool: "search", Arguments: `{"z":`},
			}}},
			{Message: llm.Message{Role: llm.Result, Text: "one\ntwo"}},
			{Message: llm.Message{Role: llm.Result, Text: "Error: no", Failed: true}},
			{Offer: later, Message: llm.Message{Role: llm.Assistant, Text: "It is", Stop: llm.CutOff}},
		}},
		{Key: Key{"small", 2}, Turns: []Turn{user, {Offer: first, Message: llm.Message{Role: llm.Assistant, Text: "No.", Stop: llm.Refused}}}},
	}
}

func sample(t testing.TB) string {
	text, err := os.ReadFile(samplePath)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestTheSampleIsWhatIsWrittenAndReadsBack(t *testing.T) {
	f, err := Load(filepath.Join(t.TempDir(), "a.turns.jsonl"))
	require.NoError(t, err)
	for _, trial := range sampleTrials() {
		require.NoError(t, f.Put(trial))
	}
	require.NoError(t, f.Flush())
	written, err := os.ReadFile(f.Path)
	require.NoError(t, err)
	assert.Equal(t, sample(t), string(written))

	asSaved := "\ufeff# a comment\r\n" + strings.NewReplacer("\n", " \r\n", `","`, `", "`, `"z":1.10`, `"z": 1.10`).Replace(sample(t))
	require.NoError(t, os.WriteFile(f.Path, []byte(asSaved), 0o600))
	f, err = Load(f.Path)
	require.NoError(t, err)
	for _, want := range sampleTrials() {
		got := f.Trial(want.Key)
		assert.False(t, got.Edited)
		for i := range got.Turns {
			got.Turns[i].Line = 0
		}
		assert.Equal(t, want.Turns, got.Turns)
	}
}

func TestPutReachesTheDiskByItself(t *testing.T) {
	f, err := Load(filepath.Join(t.TempDir(), "a.turns.jsonl"))
	require.NoError(t, err)
	require.NoError(t, f.Put(sampleTrials()[0]))
	assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.FileExists(c, f.Path) }, time.Minute, 10*time.Millisecond)
	require.NoError(t, f.Flush())
}

func TestTwoUpdatesOfOneFileKeepEachOthersTrials(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.turns.jsonl")
	var files [2]*File
	for i := range files {
		var err error
		files[i], err = Load(path)
		require.NoError(t, err)
	}
	for i, trial := range sampleTrials() {
		require.NoError(t, files[i].Put(trial))
		require.NoError(t, files[i].Flush())
	}
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, sample(t), string(written))
}

func TestAnEditShowsAndOutlastsASave(t *testing.T) {
	for old, with := range map[string]string{`"No."`: `"Yes."`, `,"stop":"refused"`: "", `"trial":2`: `"trial":3`, "Finds.": "Seeks."} {
		f, err := parse("a", strings.ReplaceAll(sample(t), old, with))
		require.NoError(t, err)
		f, err = parse("a", string(f.encode()))
		require.NoError(t, err)
		assert.True(t, f.sorted()[1].Edited, old)
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	const header = `{"format":"mcpbench-turns","version":1}` + "\n"
	for text, says := range map[string]string{
		`{"format":"mcpbench-fixture","version":1}`:   "a:1: this is not a file of turns",
		`{"format":"mcpbench-turns","version":2}`:     "upgrade mcpbench",
		header + "<<<<<<< HEAD":                       "a:2: a merge has left a conflict",
		header + `{"user":"h`:                         "a:2: the line is not a JSON object",
		header + `{"user":"hi"}`:                      "a:2: a turn must follow",
		header + `{"tool":"t"}`:                       "a:2: a tool must follow",
		header + `{"usr":"hi"}`:                       "a:2: the line is none of",
		header + `{"trial":1}` + "\n" + `{"trial":1}`: "a:3: trial 1 is also on line 2",
	} {
		_, err := parse("a", text)
		assert.ErrorContains(t, err, says)
	}
}

func TestAPlaceholderFitsASecretAndNoMore(t *testing.T) {
	const recorded = "token REDACTED-0123456789ab ok"
	for now, value := range map[string]string{
		"token REDACTED.NAME.ba9876543210 ok": "REDACTED.NAME.ba9876543210", "token abc123 ok": "abc123",
		"token abc123 has expired, not ok": "", "token REDACTED-0123456789ab no": "",
	} {
		bound := ""
		assert.Equal(t, value != "", Fits(recorded, now, func(_, v string) { bound = v }), now)
		assert.Equal(t, value, bound)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse("a", text)
		if err != nil {
			return
		}
		again, err := parse("a", string(file.encode()))
		require.NoError(t, err)
		for key, trial := range file.trials {
			if !trial.Edited {
				require.False(t, again.trials[key].Edited)
			}
		}
	})
}

func TestTheSampleWithAnImageReadsAndIsWrittenAlike(t *testing.T) {
	f, err := Load("testdata/v1-image.turns.jsonl")
	require.NoError(t, err)
	trial := f.Trial(Key{Number: 1})
	assert.False(t, trial.Edited, checksum(trial, offerSums{}))
	assert.Equal(t, []llm.Image{{Type: "image/png", Digest: "3f2a9c0d1e4b5a67"}}, trial.Turns[2].Images)
	assert.Contains(t, string(f.encode()), `{"result":"","images":[{"type":"image/png","digest":"3f2a9c0d1e4b5a67"}]}`)
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.turns.jsonl")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, maxSize+1))
	_, err := Load(path)
	assert.ErrorContains(t, err, "limit of 256 MiB")
}
