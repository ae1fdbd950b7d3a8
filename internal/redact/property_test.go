package redact

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var pieces = []string{
	"password", "token", "API_KEY", "cookie", "--secret", "Bearer ", "Basic ", "name", "value", "cursor", "inputSchema",
	"=", ":", ": ", " ", "\n", `"`, "'", `\`, `\"`, `\n`, `\u0022`, "%22", "%", "{", "}", "[", "]", ",", ";", "&", "?", "@", "<", ">",
	"://", "hunter2", "CANARY-1", "word", "12345678", "é", "😀", githubKey, signedJWT, pemKey, "REDACTED-0123456789ab",
}

var textGen = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(s []string) string { return strings.Join(s, "") })

func drawJSON(t *rapid.T, depth int) string {
	switch rapid.IntRange(0, min(5, 2+depth*3)).Draw(t, "kind") {
	case 0:
		return rapid.SampledFrom([]string{"9007199254740993", "1.0", "-0", "true", "null"}).Draw(t, "scalar")
	case 1, 2:
		return wire.Quote(textGen.Draw(t, "text"))
	case 3:
		return wire.Quote(drawJSON(t, depth-1))
	case 4:
		return wire.Array(drawJSON(t, depth-1), " "+drawJSON(t, depth-1))
	}
	member := func() string {
		return wire.Quote(rapid.SampledFrom(pieces).Draw(t, "key")) + ":" + drawJSON(t, depth-1)
	}
	return "{" + member() + "," + member() + "}"
}

// checkInvariants holds for any input at all.
func checkInvariants(t require.TestingT, r *Redactor, in string) {
	data := []byte(in)
	out := r.JSON(data)
	require.Equal(t, in, string(data), "the input is not written to")
	require.Equal(t, string(out), string(r.JSON(out)), "redacting twice changes nothing")
	require.NotContains(t, string(out), "CANARY-1")
	if wire.Valid(data) {
		require.True(t, wire.Valid(out), "%s", out)
	}
	if !r.Replaced() {
		require.Equal(t, in, string(out))
	}
	unquoted := strings.NewReplacer(`\`, "", `"`, "") // a number gains quotes
	require.True(t, Matches(unquoted.Replace(string(out)), unquoted.Replace(in)), "only secrets are replaced: %s", out)
}

func TestRedactionKeepsItsPromisesOnAnyInput(t *testing.T) {
	base := newRedactor(t, "MY_TOKEN=CANARY-1")
	rapid.Check(t, func(t *rapid.T) {
		checkInvariants(t, base.With(), drawJSON(t, 3))
		checkInvariants(t, base.With(), textGen.Draw(t, "text"))
	})
}

// A crash or a limit on size may cut any text short, at either end.
func TestRedactionKeepsItsPromisesOnPiecesOfRealText(t *testing.T) {
	base, random := newRedactor(t, "MY_TOKEN=CANARY-1"), rand.New(rand.NewPCG(1, 2))
	cases := slices.Concat(readCases(t, "shapes.txt"), readCases(t, "surroundings.txt"), readCases(t, "lookalikes.txt"), pieces)
	for range 3000 {
		var text strings.Builder
		for range 1 + random.IntN(3) {
			in, _ := marked(cases[random.IntN(len(cases))])
			text.WriteString(cutAnywhere(random, in))
		}
		checkInvariants(t, base.With(), text.String())
		checkInvariants(t, base.With(), wire.TextBlock(text.String()))
	}
}

func cutAnywhere(random *rand.Rand, s string) string {
	s = s[random.IntN(2)*random.IntN(len(s)):]
	return s[:len(s)-random.IntN(2)*random.IntN(len(s))]
}

func FuzzJSON(f *testing.F) {
	for _, piece := range pieces {
		f.Add(wire.Object("password", `"x"`, "text", wire.Quote("token="+piece)))
		f.Add("password: " + piece)
	}
	for _, name := range []string{"shapes.txt", "surroundings.txt"} {
		for _, c := range readCases(f, name) {
			in, _ := marked(c)
			f.Add(in)
		}
	}
	base := newRedactor(f, "MY_TOKEN=CANARY-1")
	f.Fuzz(func(t *testing.T, in string) {
		checkInvariants(t, base.With(), in)
		require.NotContains(t, throughStderr(base.With(), in, 3), "CANARY-1")
	})
}

// variedText mixes prose, code, URLs and JSON.
func variedText(size int) string {
	words := strings.Fields(`the of and request server returned while function value between configuration directory
		because Response über 2027-01-02 4096 user_id well-known x.Close() items[3] err!=nil https://example.com/docs?page=2
		"quoted" name: count=12 {"a":1} <b> 50% path/to/file.go`)
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for text.Len() < size {
		// Squaring makes the plain words, which come first, the common ones.
		n := random.Float64()
		text.WriteString(words[int(n*n*float64(len(words)))])
		text.WriteByte("\n           "[random.IntN(12)])
	}
	return text.String()
}

func BenchmarkJSON(b *testing.B) {
	const call = `{"jsonrpc":"2.0","id":4711,"method":"tools/call","params":{"name":"search","arguments":{"query":%s,"%s":"a1b2c3d4"}}}`
	const result = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":%s}]}}`
	rows := strings.Repeat(`{"id":12345,"title":"A row of a table","tags":["a","b"],"updated_at":"2027-01-02T03:04:05Z"},`, 11_000)
	for _, bench := range []struct{ name, message string }{
		{"call", fmt.Sprintf(call, wire.Quote(variedText(75)), "branch")},
		{"call with a secret", fmt.Sprintf(call, wire.Quote(variedText(75)), "token")},
		{"1 MiB of text", fmt.Sprintf(result, wire.Quote(variedText(1<<20)))},
		{"1 MiB of JSON in text", fmt.Sprintf(result, wire.Quote("["+rows+"{}]"))},
	} {
		b.Run(bench.name, func(b *testing.B) {
			r, data := newRedactor(b, "API_KEY=CANARY-1", "DB_PASSWORD=hunter22"), []byte(bench.message)
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				r.JSON(data)
			}
		})
	}
}
