package snapshot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const idA, idB = "8f3a9c21-7b4e-4d10-9a55-0c1d2e3f4a5b", "1b2c3d4e-5f60-4a71-8b92-a3b4c5d6e7f8"

func step(key, tool, arguments, result string) Step {
	return Step{Key: key, Call: generated.Call{Call: &trace.Call{
		Method: trace.CallTool, Target: tool, Params: trace.Params(trace.CallTool, tool, arguments), Result: result,
	}}}
}

func session(id, at string) []Step {
	return []Step{
		step("", "create", `{}`, wire.TextResult("Created issue "+id)),
		step("get", "get", `{"id":"`+id+`"}`, `{"structuredContent":{"n":1.50,"id":"`+id+`","at":"`+at+`","tags":[]},"content":[{"type":"text","text":"one\ntwo"}]}`),
	}
}

func stored(t *testing.T, steps []Step) []Entry {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.snap")
	require.NoError(t, Save(path, Take(steps)))
	entries, err := Load(path)
	require.NoError(t, err)
	return entries
}

func TestTheSampleOfVersionOneIsReadAndWritten(t *testing.T) {
	entries, err := Load("testdata/v1.snap")
	require.NoError(t, err)
	assert.Equal(t, map[string]Verdict{"get": {Line: 3}}, Check(entries, session(idB, "2028-01-01T00:00:01Z")))

	sample, err := os.ReadFile("testdata/v1.snap")
	require.NoError(t, err)
	text, err := Format(Take(session(idA, "2027-01-02T10:00:00Z")))
	require.NoError(t, err)
	assert.Equal(t, strings.ReplaceAll(string(sample), "\r\n", "\n"), text)
}

func TestAnAnswerMustBeAboutTheValueThatWasSent(t *testing.T) {
	entries, other := stored(t, session(idA, "2027-01-02T10:00:00Z")), session(idB, "2027-01-02T10:00:00Z")
	other[1].Result = strings.Replace(other[1].Result, idB, idA, 1)
	v := Check(entries, other)["get"]
	assert.Equal(t, "structuredContent.id", v.First)
	assert.Contains(t, v.Diff, "\n-    \"id\": \"<uuid #1>\",\n+    \"id\": \""+idA+"\",\n")
}

func TestASecretIsComparedWithoutItsUsersKey(t *testing.T) {
	const long = "sk-0123456789abcdefghijklmn"
	answering := func(digits, secret string) []Step {
		s := step("get", "get", `{"password":"REDACTED-`+strings.Repeat(digits[:1], 11)+`0"}`,
			`{"echo":"REDACTED-`+strings.Repeat(digits[:1], 11)+`0","env":"REDACTED.KEY.`+strings.Repeat(digits[:1], 11)+`1","key":"REDACTED-`+digits+`"}`)
		s.Secrets = map[string]string{digits: secret}
		return []Step{s}
	}
	entries := stored(t, answering("aaaaaaaaaaaa", long))
	assert.Empty(t, Check(entries, answering("bbbbbbbbbbbb", long))["get"].Diff)
	assert.NotEmpty(t, Check(entries, answering("bbbbbbbbbbbb", long+"x"))["get"].Diff)

	// A short one could be guessed from a digest that has no key.
	entries = stored(t, answering("aaaaaaaaaaaa", "hunter2"))
	assert.Empty(t, Check(entries, answering("aaaaaaaaaaaa", "hunter2"))["get"].Diff)
	assert.True(t, Check(entries, answering("bbbbbbbbbbbb", "hunter2"))["get"].Hidden)
}

func TestAnErrorMustStayOne(t *testing.T) {
	answering := func(flag string) []Step { return []Step{step("get", "get", `{}`, `{"content":[]`+flag+`}`)} }
	assert.Equal(t, "isError", Check(stored(t, answering(`,"isError":true`)), answering(""))["get"].First)
	assert.Empty(t, Check(stored(t, answering(`,"isError":false`)), answering(""))["get"].Diff)
}

func TestBinaryDataIsKeptAsItsDigest(t *testing.T) {
	image := func(last string) []Step {
		return []Step{step("shot", "get", `{}`, `{"content":[{"type":"image","data":"`+strings.Repeat("QUJD", 1000)+last+`"}]}`)}
	}
	entries := stored(t, image("AA"))
	assert.Less(t, len(entries[0].Answer), 200)
	assert.Empty(t, Check(entries, image("AA"))["shot"].Diff)
	assert.NotEmpty(t, Check(entries, image("AB"))["shot"].Diff)
}

func TestABadFileIsRefusedAtItsLine(t *testing.T) {
	const head = firstLine + "1.\n"
	for text, want := range map[string]string{
		"exports[`a`] = `b`;":          "a.snap:1: this is not a file of snapshots",
		firstLine + "2.\n":             `a.snap:1: the snapshots are of version "2"`,
		head + "== a\n{\n":             "a.snap:2: the snapshots are damaged: the answer below",
		head + "== a\n1\n== a\n2\n":    "a.snap:4: the snapshots are damaged: an earlier snapshot",
		"<<<<<<< HEAD\n" + head:        "a.snap:1: the snapshots are damaged: a merge",
		head + "== a\r\n\r= x\r\n1":    "a.snap:4: the snapshots are damaged: \"= \" is not",
		head + "== a\n<<<<<<< HEAD\n1": "a.snap:3: the snapshots are damaged: a merge",
	} {
		_, err := parse("a.snap", text)
		require.ErrorContains(t, err, want)
	}
	_, err := Format([]Entry{{Key: "a", Answer: wire.Quote(strings.Repeat("x", maxSize))}})
	require.ErrorContains(t, err, "limit of 16 MiB")
}

func FuzzAFileReadsBackAsItWasWritten(f *testing.F) {
	f.Add("get #2", `{"a":["x\n","y\n\n# z\n== k\n",{},"\ud800\n"],"b":1.0}`)
	f.Add(" \"\n", firstLine+"1.\n== a\n-> {}\n1")
	f.Fuzz(func(t *testing.T, key, answer string) {
		_, _ = parse("a.snap", answer)
		if !wire.Valid([]byte(answer)) || strings.ToValidUTF8(key+" "+answer, "") != key+" "+answer {
			return
		}
		text, err := Format([]Entry{{Key: key, Answer: answer}})
		require.NoError(t, err)
		entries, err := parse("a.snap", text)
		require.NoError(t, err)
		require.Equal(t, key, entries[0].Key)
		require.True(t, canon.Equal(answer, entries[0].Answer), text)
	})
}
