package wire_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func parseOne(t *testing.T, text string) wire.Message {
	t.Helper()
	msgs, batch := wire.Parse([]byte(text))
	require.Len(t, msgs, 1)
	require.False(t, batch)
	return msgs[0]
}

func TestParseClassesMessagesAndKeepsIDTokens(t *testing.T) {
	for text, want := range map[string]struct {
		kind wire.Type
		id   string
	}{
		`{"id":0,"method":"m"}`:                   {wire.Request, `0`},
		`{"id":"","method":"m"}`:                  {wire.Request, `""`},
		`{"method":"m"}`:                          {wire.Notification, ``},
		`{"id":9007199254740993,"result":{}}`:     {wire.Response, `9007199254740993`},
		`{"id":null,"error":{"code":-1}}`:         {wire.Response, `null`},
		wire.BOM + `{"id":"7","result":1}` + "\r": {wire.Response, `"7"`},
		`{"status":200}`:                          {wire.Invalid, ``},
		`ready v1`:                                {wire.Invalid, ``},
		`{"id":3,"res`:                            {wire.Invalid, ``},
		`[]`:                                      {wire.Invalid, ``},
		strings.Repeat("[", 1<<20):                {wire.Invalid, ``},
	} {
		m := parseOne(t, text)
		assert.Equal(t, want.kind, m.Type, "%.40s", text)
		assert.Equal(t, want.id, m.ID, "%.40s", text)
	}
}

func TestKeysThatParsersReadDifferentlyAreAmbiguous(t *testing.T) {
	for params, want := range map[string]bool{
		`{"name":"read","arguments":{"a":1,"A":2}}`: false,
		`{"name":"read","Name":"wipe"}`:             true,
		`{"name":"read","name":"wipe"}`:             true,
		`{"name":"read","n\u0061me":"wipe"}`:        true,
		`{"arguments":{},"argumentſ":{}}`:           true,
	} {
		assert.Equal(t, want, parseOne(t, `{"id":1,"method":"tools/call","params":`+params+`}`).Ambiguous, params)
	}
}

func TestOnlyTheResultsOwnIsErrorCounts(t *testing.T) {
	for members, want := range map[string]bool{
		`"result":{"content":[],"isError":true}`:          true,
		`"result":{"is\u0045rror" : true }`:               true,
		`"result":{"isError":"true"}`:                     false,
		`"result":{"content":{"isError":true}}`:           false,
		`"other":{"isError":true},"result":{}`:            false,
		`"result":{},"isError":true,"x":{"isError":true}`: false,
	} {
		assert.Equal(t, want, parseOne(t, `{"id":1,`+members+"}").IsError, members)
	}
}

func TestWithIDChangesOnlyTheID(t *testing.T) {
	m := parseOne(t, ` {"result":{"id":1,"n":1.0}, "id" : 1}`)
	assert.Equal(t, `{"result":{"id":1,"n":1.0}, "id" : "x"}`, string(m.WithID(`"x"`))) //nolint:testifylint // the bytes matter
}

func TestJoinGivesWholeLinesAndThenTheFragment(t *testing.T) {
	var got []wire.Frame
	sink := wire.Join(func(f wire.Frame) { got = append(got, f) })
	sink(wire.Frame{Data: []byte("\xe6"), Partial: true})
	sink(wire.Frame{Data: []byte("other"), Exchange: 2})
	sink(wire.Frame{Data: []byte("\xbc\xa2")})
	sink(wire.Frame{Data: []byte("cut"), Partial: true})
	sink(wire.Frame{Kind: wire.End})
	assert.Equal(t, []wire.Frame{
		{Data: []byte("other"), Exchange: 2}, {Data: []byte("漢")}, {Data: []byte("cut"), Partial: true}, {Kind: wire.End},
	}, got)
}
