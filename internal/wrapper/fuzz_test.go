package wrapper

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
)

func FuzzUnwrapRestoresEveryByte(f *testing.F) {
	f.Add(false, remote)
	f.Add(false, "{\r\n\t\"s\": { // mine\r\n\t\t\"args\": [\"a\", /* b */ \"c\",],\r\n\t\t\"command\": \"x\", \"env\": {},\r\n\t},\r\n}")
	f.Add(false, `{"mcp": {"s": {"type": "local", "command": ["x", "-v"]}, "r": {"type": "remote", "url": "http://a"}}}`)
	f.Add(true, "[m.s]\ncommand = 'x' # mine\nargs = [\n  \"a\",\n]\n\n[m.s.env]\nA = \"1\"\n")
	f.Add(true, "m.s = {command = \"x\"}\n[m.r]\nurl = \"http://a\"\nhttp_headers = {A = \"1\"}\nbearer_token_env_var = \"T\"\n")
	f.Fuzz(func(t *testing.T, toml bool, text string) {
		file := map[bool]string{false: "a.json", true: "a.toml"}[toml]
		s, err := doc.Splice(file, text)
		if err != nil || s.Root.Has("command") || URL(s.Root) != nil || len(Find(s.Root)) > 0 {
			t.Skip("not a file of bare servers")
		}
		wrapped, _ := wrapEvery(t, file, text)
		require.Equal(t, text, unwrapEvery(t, file, wrapped, false), wrapped)
	})
}
