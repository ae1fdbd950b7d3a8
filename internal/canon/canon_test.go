package canon

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestCanonicalForm(t *testing.T) {
	for text, want := range map[string]string{
		` { "b" : [ 1 , {} ], "a" : null } `:            `{"a":null,"b":[1,{}]}`,
		`{"\u0061":"\u00e9\/\u003c\n"}`:                 `{"a":"é/<\n"}`,
		`{"k":2,"k":1}`:                                 `{"k":2,"k":1}`,
		`["\ud800","\ud801"]`:                           `["\ud800","\ud801"]`,
		`[1.0,10e-1,0.1E1,100,1e2,-0,0.00,-1.50]`:       `[1,1,1,100,100,0,0,-15e-1]`,
		`[9007199254740993,1e400,1e999999999999999999]`: `[9007199254740993,1e400,1e999999999999999999]`,
	} {
		assert.Equal(t, want, JSON(text, Ignore{}), text)
	}
}

func TestNumbersAreEqualExactlyWhenTheirValuesAre(t *testing.T) {
	numbers := rapid.StringMatching(`-?(0|1[01]{0,2}(0{19,22})?)(\.[01]{1,2})?([eE][+-]?(0?[0-2]|2[0-2]))?`)
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(numbers, 2, 30).Draw(t, "numbers")
		forms := map[string]string{}
		for _, text := range texts {
			value, _ := new(big.Rat).SetString(text)
			form, _ := new(big.Rat).SetString(number(text))
			require.Equal(t, value.String(), form.String(), text)
			if earlier, ok := forms[value.String()]; ok {
				require.Equal(t, earlier, number(text), text)
			}
			forms[value.String()] = number(text)
		}
	})
}

func TestIgnorePaths(t *testing.T) {
	const text = `{"0":1,"a-b":2,"at":3,"l":[{"at":4,"x":5},6,7]}`
	for path, want := range map[string]string{
		"at":         `{"0":1,"a-b":2,"l":[{"at":4,"x":5},6,7]}`,
		"a-b":        `{"0":1,"at":3,"l":[{"at":4,"x":5},6,7]}`,
		"0":          `{"a-b":2,"at":3,"l":[{"at":4,"x":5},6,7]}`,
		"$..at":      `{"0":1,"a-b":2,"l":[{"x":5},6,7]}`,
		"l.*.at":     `{"0":1,"a-b":2,"at":3,"l":[{"x":5},6,7]}`,
		"l.0.at":     `{"0":1,"a-b":2,"at":3,"l":[{"x":5},6,7]}`,
		"l[-1]":      `{"0":1,"a-b":2,"at":3,"l":[{"at":4,"x":5},6,null]}`,
		"$.l[::2]":   `{"0":1,"a-b":2,"at":3,"l":[null,6,null]}`,
		"$.l[:0:-1]": `{"0":1,"a-b":2,"at":3,"l":[{"at":4,"x":5},null,null]}`,
		"$['l','0']": `{"a-b":2,"at":3}`,
	} {
		ig, err := ParseIgnore([]string{path})
		require.NoError(t, err, path)
		assert.Equal(t, want, JSON(text, ig), path)
		assert.Empty(t, Diff(text, want, ig, nil), path)
		assert.Equal(t, `{"r":`+want+"}", JSON(`{"r":`+text+"}", ig.Under("r")), path)
		assert.Equal(t, want, JSON(text, ig.Under("r").At("r")), path)
	}
	for _, path := range []string{"", "$", "a.", "a[", "$.l[?@.x]"} {
		_, err := ParseIgnore([]string{path})
		require.ErrorContains(t, err, "not an ignore path", path)
	}
}

func TestDiffNamesEachPlace(t *testing.T) {
	const want, got = `{"a":{"n":1.0,"s":"x","gone":1},"l":[1,2],"o.k":[]}`, `{"o.k":{},"l":[1,3,4],"a":{"s":"y","n":1}}`
	assert.Equal(t, []Difference{
		{"a.gone", "1", ""}, {"a.s", `"x"`, `"y"`}, {"l[1]", "2", "3"}, {"l[2]", "", "4"}, {`$["o.k"]`, "[]", "{}"},
	}, Diff(want, got, Ignore{}, nil))
	assert.Equal(t, "a.gone is absent, recorded 1", Diff(want, got, Ignore{}, nil)[0].String())

	anything := func(want, _ string) bool { return want == "*" }
	assert.Equal(t, []Difference{{"c", `"*"`, ""}}, Diff(`{"a":"*","b":"*","c":"*"}`, `{"a":"x","b":[1]}`, Ignore{}, anything))
	assert.Equal(t, []string{"a", `$.l[1]["x y"]`}, Find(`{"a":"*","l":["b",{"x y":"*"}]}`, func(s string) bool { return s == "*" }))
}

func FuzzCanonicalMatching(f *testing.F) {
	f.Add(`{"b":1.0,"a":"\u00e9"}`, `{"a":"é","b":1}`)
	f.Add(`[9007199254740992]`, `[9007199254740993]`)
	f.Add(`{"k":1,"k":2,"\ud800":0}`, `{"k":2,"k":1}`)
	f.Add(strings.Repeat("[", 150)+strings.Repeat("]", 150), `1e-999999999999999999999`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if !wire.Valid([]byte(a)) || !wire.Valid([]byte(b)) {
			t.Skip()
		}
		form := JSON(a, Ignore{})
		require.True(t, wire.Valid([]byte(form)), form)
		require.Equal(t, form, JSON(form, Ignore{}))
		require.Empty(t, Diff(a, form, Ignore{}, nil))
		require.Equal(t, form == JSON(b, Ignore{}), len(Diff(a, b, Ignore{}, nil)) == 0)

		var spaced bytes.Buffer
		if json.Indent(&spaced, []byte(a), "", " ") == nil && strings.Count(a, "[")+strings.Count(a, "{") < maxDepth {
			require.Equal(t, form, JSON(spaced.String(), Ignore{}))
		}
	})
}
