package replay

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
)

const firstPassword, otherPassword = "Tr0ub4dor&3-one", `c0rrect"h0rse\\Staple-two`

func login(id int, password string) string {
	return call(id, "login", wire.Object("user", `"ann"`, "password", wire.Quote(password)))
}

// redacted returns the fixture of a recording, as this user would have made it.
func (s *script) redacted(t *testing.T) *Fixture {
	redactor, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	s.Trace = redactor.Trace(s.Trace)
	return s.fixture(t)
}

// underAnotherKey returns the fixture as another user would have made it.
func underAnotherKey(t *testing.T, f *Fixture) *Fixture {
	numbers := map[string]int{}
	return mustRead(t, redact.Renumber(f.text(), func(digest string) int {
		if numbers[digest] == 0 {
			numbers[digest] = len(numbers) + 1
		}
		return numbers[digest]
	}))
}

func twoLogins(t *testing.T) *Fixture {
	f := newScript().
		pair(login(1, firstPassword), text(1, "first: "+firstPassword)).
		pair(login(2, otherPassword), text(2, wire.Object("second", wire.Quote(otherPassword)))).
		pair(call(3, "sql", `{"q":"connect with `+firstPassword+` now"}`), note(methodLog, `{"data":"`+firstPassword+`"}`), text(3, "connected")).
		redacted(t)
	require.NotRegexp(t, "Tr0ub|h0rse", f.text())
	return f
}

func TestTheValueThatAPlaceholderMatchedGoesBackIntoTheReplies(t *testing.T) {
	for _, f := range []*Fixture{twoLogins(t), underAnotherKey(t, twoLogins(t))} {
		_, p := serve(t, f)
		assert.Equal(t, "first: in CI", p.says(login(1, "in CI")))
		assert.JSONEq(t, `{"second":"a \"b\"\n"}`, p.says(login(2, "a \"b\"\n")), "JSON inside text stays valid")
		assert.Equal(t, lines(note(methodLog, `{"data":"in CI"}`), text(3, "connected")), p.send(call(3, "sql", `{"q":"connect with in CI now"}`)))
	}
}

func TestEqualPlaceholdersTakeEqualValuesAndDifferentOnesDifferentValues(t *testing.T) {
	_, p := serve(t, twoLogins(t))
	assert.Contains(t, p.says(call(1, "login", `{"user":"bob","password":"x"}`)), `: arguments.user is "bob", recorded "ann"`)
	assert.Contains(t, p.says(call(1, "login", `{"user":"ann"}`)), "arguments.password is absent")
	assert.Equal(t, "first: one", p.says(login(1, "one")))
	assert.Contains(t, p.says(login(2, "one")), "used up")
	assert.Contains(t, p.says(call(3, "sql", `{"q":"connect with another now"}`)), "never seen with these secrets")
	assert.Contains(t, p.says(call(3, "sql", `{"q":"drop with one now"}`)), "never seen with these parameters")

	change := func(old, next string) string {
		return call(1, "change", `{"old_password":"`+old+`","new_password":"`+next+`"}`)
	}
	_, p = serve(t, newScript().pair(change(firstPassword, "N3w-passw0rd!"), text(1, "changed")).redacted(t))
	assert.Contains(t, p.says(change("same", "same")), "never seen")
	assert.Equal(t, "changed", p.says(change("", "")), "variables that are not set")
}

func TestTheUsersKeyTellsWhichRecordingIsMeantAndOtherwiseOrderDoes(t *testing.T) {
	var guesses []Recording
	opts := Options{Guessed: func(r Recording) { guesses = append(guesses, r) }}
	p := connect(t, twoLogins(t).Server(clock.Real(), opts))
	assert.Contains(t, p.says(login(1, otherPassword)), "second")
	assert.Equal(t, "first: "+firstPassword, p.says(login(2, firstPassword)))
	assert.Empty(t, guesses)

	p = connect(t, underAnotherKey(t, twoLogins(t)).Server(clock.Real(), opts))
	assert.Contains(t, p.says(login(1, otherPassword)), "first")
	assert.Contains(t, p.says(login(2, firstPassword)), "second")
	require.Len(t, guesses, 1, "the second had only one recording left")
	assert.Equal(t, 2, guesses[0].Pos.Line)
}

func TestAPlaceholderThatIsHandedBackNamesItsRecording(t *testing.T) {
	const one, two = "f1rstT0kenValu3xyz", "0therT0kenValu3xyz"
	_, p := serve(t, underAnotherKey(t, newScript().
		pair(call(1, "open", "{}"), res(1, `{"access_token":"`+one+`"}`)).
		pair(call(2, "open", "{}"), res(2, `{"access_token":"`+two+`"}`)).
		pair(call(3, "read", `{"access_token":"`+one+`"}`), text(3, "first")).
		pair(call(4, "read", `{"access_token":"`+two+`"}`), text(4, "other")).redacted(t)))
	p.send(call(1, "open", "{}"))
	other := `{"access_token":` + p.ask(call(2, "open", "{}")).Get("result.access_token").Raw + "}"
	assert.Equal(t, "other", p.says(call(3, "read", other)))
	assert.Contains(t, p.says(call(4, "read", other)), "used up", "it is never taken for the other secret")
	assert.Equal(t, "first", p.says(call(5, "read", `{"access_token":"anything"}`)))
}

func TestASecretNumberGoesBackAsANumber(t *testing.T) {
	_, p := serve(t, newScript().pair(call(1, "pin", `{"password":12345678}`), res(1, `{"password":12345678}`)).redacted(t))
	assert.Equal(t, lines(res(1, `{"password":42}`)), p.send(call(1, "pin", `{"password":42}`)))
}

func TestAnotherUsersExportLeavesTheFixtureAsItIs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "docs.jsonl")
	_, err := twoLogins(t).Save(path)
	require.NoError(t, err)
	changed, err := underAnotherKey(t, twoLogins(t)).Save(path)
	require.NoError(t, err)
	assert.False(t, changed)

	text := twoLogins(t).text()
	digests := redact.Digests(text)
	changed, err = mustRead(t, strings.Replace(text, digests[0], digests[2], 1)).Save(path)
	require.NoError(t, err)
	assert.True(t, changed, "which secret stands where has changed")
}
