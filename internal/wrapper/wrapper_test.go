package wrapper

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/doc"
)

var here = Recorder{Program: `C:\my bin\mcpbench`, Flags: map[string]string{"project": "/p/漢"}}

func parse(t require.TestingT, file, text string) *doc.Node {
	s, err := doc.Splice(file, text)
	require.NoError(t, err, text)
	return s.Root
}

func wrapEvery(t require.TestingT, file, text string) (string, map[string]error) {
	var servers []Server
	Walk(parse(t, file, text), func(path []string, n *doc.Node) {
		if n.Has("command") || URL(n) != nil {
			servers = append(servers, Server{Name: path[len(path)-1], Path: at(path), Remote: URL(n) != nil})
		}
	})
	return Wrap(file, text, servers, here)
}

func unwrapEvery(t require.TestingT, file, text string, keepLines bool) string {
	bare, _, err := Unwrap(file, text, keepLines, func(*Entry) bool { return true })
	require.NoError(t, err, text)
	return bare
}

// A generator writes files as people and programs do, with every choice of layout drawn.
type generator struct {
	t       *rapid.T
	newline string
}

func (g generator) oneOf(texts ...string) string {
	return strings.ReplaceAll(rapid.SampledFrom(texts).Draw(g.t, "text"), "\n", g.newline)
}

type member struct{ key, raw string }

// entry returns the members of a server in any order. Str, list and mapping write values.
func (g generator) entry(str func() string, list func([]string) string, mapping func([]member) string) []member {
	some := func() (items []string) {
		for range rapid.IntRange(0, 3).Draw(g.t, "items") {
			items = append(items, str())
		}
		return items
	}
	var members []member
	maybe := func(key string, raw func() string) {
		if rapid.Bool().Draw(g.t, key) {
			members = append(members, member{key, raw()})
		}
	}
	pairs := func() string {
		var all []member
		for i, raw := range some() {
			all = append(all, member{[]string{"X-Key", "x_key", "Authorization"}[i], raw})
		}
		return mapping(all)
	}
	maybe("timeout", func() string { return "30" })
	maybe("env", pairs)
	switch g.oneOf("program", "list", "remote") {
	case "program":
		members = append(members, member{"command", str()})
		maybe("args", func() string { return list(some()) })
	case "list":
		members = append(members, member{"command", list(append(some(), str()))})
	default:
		members = append(members, member{g.oneOf(urlKeys...), str()})
		maybe("type", func() string { return g.oneOf(`"http"`, `"sse"`, `"remote"`) })
		maybe(g.oneOf(headerKeys...), pairs)
		maybe(bearerKey, func() string { return `"TOKEN"` })
		maybe(headersFromKey, func() string { return mapping([]member{{"X-From", `"FROM"`}}) })
	}
	return rapid.Permutation(members).Draw(g.t, "order")
}

func (g generator) join(open string, parts []string, end string, gaps ...string) string {
	for i, part := range parts {
		open += g.oneOf(gaps...) + part + g.oneOf(gaps...)
		if i < len(parts)-1 {
			open += ","
		}
	}
	if len(parts) > 0 && len(gaps) > 2 {
		open += g.oneOf("", ",")
	}
	return open + g.oneOf(gaps...) + end
}

func (g generator) json() string {
	gaps := []string{"", " ", "\n", "\n\t\t", " // a, \"b\"\n  ", "/* ], */"}
	str := func() string { return g.oneOf(`"a"`, `"--"`, `"https:\/\/x/${T}"`, `"\u00e9 漢"`, `"record"`) }
	list := func(items []string) string { return g.join("[", items, "]", gaps...) }
	mapping := func(members []member) string {
		var parts []string
		for _, m := range members {
			parts = append(parts, `"`+m.key+`"`+g.oneOf(":", " : ")+m.raw)
		}
		return g.join("{", parts, "}", gaps...)
	}
	return mapping([]member{{"servers", mapping([]member{{"a", mapping(g.entry(str, list, mapping))}, {"b c", mapping(g.entry(str, list, mapping))}})}})
}

func (g generator) toml() string {
	str := func() string { return g.oneOf(`"a"`, `'C:\b'`, `"""c"""`, `"# 漢"`) }
	key := func(name string) string { return g.oneOf(name, `"`+name+`"`, "'"+name+"'") }
	list := func(items []string) string { return g.join("[", items, "]", "", " ", "\n  ", " # a, b\n") }
	pairs := func(prefix string, members []member) (parts []string) {
		for _, m := range members {
			parts = append(parts, prefix+key(m.key)+g.oneOf("=", " = ")+m.raw)
		}
		return parts
	}
	lines := func(parts []string) (text string) {
		for _, part := range parts {
			text += g.oneOf("", "  ", "# above\n", "\n") + part + g.oneOf("\n", " # after\n")
		}
		return text
	}
	tables := map[string][]member{}
	inline := func(members []member) string {
		raw := g.join("{", pairs("", members), "}", "", " ")
		tables[raw] = members
		return raw
	}
	text := lines([]string{"[servers]", "inline = " + inline(g.entry(str, func(items []string) string { return g.join("[", items, "]", " ") }, inline))})
	text += lines(pairs("dotted.", g.entry(str, list, inline))) + lines([]string{"[servers.table]"})
	below := ""
	for _, m := range g.entry(str, list, inline) {
		switch members, isTable := tables[m.raw]; {
		case isTable && rapid.Bool().Draw(g.t, "header"):
			below += lines(append([]string{"[servers.table." + key(m.key) + "]"}, pairs("", members)...))
		case len(members) > 0 && rapid.Bool().Draw(g.t, "dotted"):
			text += lines(pairs(m.key+".", members))
		default:
			text += lines(pairs("", []member{m}))
		}
	}
	return strings.TrimSuffix(text+below, g.oneOf("", "\n"))
}

func (g generator) yaml() string {
	str := func() string { return g.oneOf("a", "-y", `"b\"漢"`, "'it''s'", "./c d") }
	text := g.oneOf("servers:\n")
	for range 2 {
		args := g.oneOf("", "      args: []\n", "      args: ["+str()+", "+str()+"] # x\n", "      args:\n      - "+str()+" # x\n      -   "+str()+"\n")
		command := g.oneOf("      command: "+str()+"\n", "      # x\n      'command':  "+str()+" # x\n")
		text += g.oneOf("  - 漢: {command: "+str()+"}\n", "  - stdio:\n"+args+command, "  - stdio:\n"+command+args, "  - command: "+str()+"\n    id: x\n")
	}
	return text
}

func TestAnyFileComesBackToTheByte(t *testing.T) {
	for file, generate := range map[string]func(generator) string{"a.json": generator.json, "a.toml": generator.toml, "a.yaml": generator.yaml} {
		t.Run(file, rapid.MakeCheck(func(t *rapid.T) {
			text := generate(generator{t, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")})
			wrapped, left := wrapEvery(t, file, text)
			require.Empty(t, left, text)
			require.GreaterOrEqual(t, len(Find(parse(t, file, wrapped))), 2, wrapped)
			require.Equal(t, text, unwrapEvery(t, file, wrapped, false), wrapped)
			if strings.Count(text, "\r\n") > 0 {
				require.Equal(t, strings.Count(wrapped, "\r\n"), strings.Count(wrapped, "\n"), wrapped)
			}

			seen := unwrapEvery(t, file, wrapped, true)
			require.JSONEq(t, string(parse(t, file, text).JSON()), string(parse(t, file, seen).JSON()), seen)
			require.Equal(t, strings.Count(wrapped, "\n"), strings.Count(seen, "\n"), seen)
		}))
	}
}

func TestAFileThatItsHostRewroteIsStillUnwrapped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := generator{t, "\n"}.json()
		wrapped, _ := wrapEvery(t, "a.json", text)
		var tree any
		require.NoError(t, json.Unmarshal(parse(t, "a.json", wrapped).JSON(), &tree))
		sorted, err := json.MarshalIndent(tree, "", "  ")
		require.NoError(t, err)
		require.JSONEq(t, string(parse(t, "a.json", text).JSON()), unwrapEvery(t, "a.json", string(sorted), false), string(sorted))
	})
}

const remote = `{"web": {"type": "http", "url": "https://a.example/?key=SECRET", "headers": {"X-Key": "${KEY}"}}, "docs": {"command": "docs"}}`

func TestEditsInBetweenAreKept(t *testing.T) {
	wrapped, _ := wrapEvery(t, "a.json", remote)
	edit := strings.NewReplacer("SECRET", "new", "${KEY}", "${OTHER}", `"--", "docs"]`, `"--", "docs2", "-v"], "env": {}`, `"type": "stdio",`, `"type": "stdio", /* mine */`)
	const want = `{"web": {"type": "http", /* mine */ "url": "https://a.example/?key=new", "headers": {"X-Key": "${OTHER}"}}, ` +
		`"docs": {"command": "docs2", "args": ["-v"], "env": {}}}`
	got := unwrapEvery(t, "a.json", edit.Replace(wrapped), false)
	assert.Equal(t, want, got) //nolint:testifylint // the very bytes count

	_, _, err := Unwrap("a.json", strings.Replace(wrapped, `"env": {`, `"env": {"MINE": "1", `, 1), false, func(*Entry) bool { return true })
	require.ErrorContains(t, err, "has the variable MINE")
}

func TestAnEditThatUnwrapCannotKeepIsRefused(t *testing.T) {
	wrapped, _ := wrapEvery(t, "a.json", remote)
	for _, edit := range [][3]string{
		{`"env": {`, `"headers": {"New": "x"}, "env": {`, "the key headers"},
		{`"env": {`, `"url": "https://b.example", "env": {`, "the key url"},
		{`"env": {`, `"env_vars": ["HTTPS_PROXY"], "env": {`, "HTTPS_PROXY in its env_vars"},
		{`"--url-env"`, `"--header", "New: x", "--url-env"`, "a --header that"},
		{`"--url-env"`, `"--header-env", "New=MINE", "--url-env"`, "a --header-env that"},
		{`"--url-env"`, `"--bearer-env", "MINE", "--url-env"`, "a --bearer-env that"},
	} {
		_, _, err := Unwrap("a.json", strings.Replace(wrapped, edit[0], edit[1], 1), false, func(*Entry) bool { return true })
		require.ErrorContains(t, err, edit[2])
	}
	assert.JSONEq(t, remote, unwrapEvery(t, "a.json", strings.Replace(wrapped, `"--url-env"`, `"--fault", "crash", "--url-env"`, 1), false))
}

func TestNoValueOfARemoteServerIsOnTheCommandLine(t *testing.T) {
	wrapped, _ := wrapEvery(t, "a.json", remote)
	args := parse(t, "a.json", wrapped).At("web", "args").JSON()
	assert.False(t, bytes.Contains(args, []byte("example")) || bytes.Contains(args, []byte("${")), string(args))
}

func TestAWrapperThatDoesMoreThanRecordIsNotFaithful(t *testing.T) {
	wrapped, _ := wrapEvery(t, "a.json", remote)
	for _, edit := range [][2]string{
		{`"--", "docs"`, `"--fault", "crash", "--", "docs"`},
		{`"--", "docs"`, `"--listen=:1", "--", "docs"`},
		{`"--", "docs"`, `"--capture", "none", "--", "docs"`},
		{`"--url-env"`, `"--header-env", "X=HOME", "--url-env"`},
		{`"--url-env", "MCPBENCH_URL"`, `"--url-env", "OTHER"`},
		{`"env": {`, `"env": {"HTTPS_PROXY": "x", `},
		{`"env": {`, `"envFile": "x", "env": {`},
		{`"env": {`, `"env_vars": ["HTTPS_PROXY"], "env": {`},
		{`"env": {`, `"httpUrl": "x", "env": {`},
		{`"env": {`, `"headers": {"X-Read-Only": "true"}, "env": {`},
		{`"env": {`, `"headersHelper": "x", "env": {`},
		{`"stdio"`, `"sse"`},
	} {
		faithful := 0
		for _, e := range Find(parse(t, "a.json", strings.Replace(wrapped, edit[0], edit[1], 1))) {
			if e.Faithful() {
				faithful++
			}
		}
		assert.Equal(t, 1, faithful, edit[1])
	}
}

func TestWhatCannotBeWrappedIsLeftAndTheRestIsNot(t *testing.T) {
	for entry, why := range map[string]string{
		`"url": "https://a", "headersHelper": "x"`: "its headersHelper",
		`"url": "wss://a"`:                         "its transport",
		`"url": "https://a", "command": "x"`:       "more than one way",
		`"\u0075rl": "https://a"`:                  "cannot be edited in place",
		`"command": "x", "args": "y"`:              "not a list",
	} {
		odd := fmt.Sprintf(`{"odd": {%s}, `, entry)
		wrapped, left := wrapEvery(t, "a.json", odd+remote[1:])
		require.ErrorContains(t, left["odd"], why)
		assert.True(t, strings.HasPrefix(wrapped, odd))
		assert.Len(t, Find(parse(t, "a.json", wrapped)), 2)
	}
	_, left := wrapEvery(t, "a.yaml", "a: {command: x, args: &shared [y]}\nb: {command: x, args: *shared}\n")
	assert.Len(t, left, 2)
}
