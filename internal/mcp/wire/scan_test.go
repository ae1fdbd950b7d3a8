package wire

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

func FuzzValidAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		"", " {} ", `{"a":[1,-0.5e+3,true,null],"a":{}}`, `[1,]`, `{"a":1,}`, `{"a"}`, `01`, `1.`, `-`, `1e`, `nul`, `{}{}`, `[}`,
		`"a long string, with \"escapes\" \u00e9 \ud800 \\ \/ 漢"`, "\"0123456\xff89\x1f\"", `"\u0g00"`, `"\x"`, `"unfinished\`,
		strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth),
		strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		want := jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		require.Equal(t, want, Valid(data))
	})
}
