package replay

import (
	"fmt"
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
	return mustRead(t, redact.Renumber(strings.ReplaceAll(f.text(), redact.Builtin().Fingerprint(), "0123456789ab"), func(digest string) int {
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
	opts := Options{Guessed: func(r Recording, _ string) { guesses = append(guesses, r) }}
	p := connect(t, twoLogins(t).Server(clock.Real(), opts))
	assert.Contains(t, p.says(login(1, otherPassword)), "second")
	assert.Equal(t, "first: "+firstPassword, p.says(login(2, firstPassword)))
	assert.Empty(t, guesses)

	p = connect(t, underAnotherKey(t, twoLogins(t)).Server(clock.Real(), opts))
	assert.Contains(t, p.says(login(1, otherPassword)), "first")
	assert.Contains(t, p.says(login(2, firstPassword)), "second")
	require.Len(t, guesses, 1, "the second had only one recording left")
	assert.Equal(t, 3, guesses[0].Pos.Line)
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

const accessToken = "zq8Xk2Lm9Pw4Rt7v"

func do(q string) string { return call(1, "do", wire.Object("q", wire.Quote(q))) }

// underBothKeys runs a test on a fixture as this user made it, and as another did.
func underBothKeys(t *testing.T, f *Fixture, test func(p *peer, guesses *[]string)) {
	theirs := strings.ReplaceAll(f.text(), redact.Builtin().Fingerprint(), "0123456789ab")
	for i, digest := range redact.Digests(f.text()) {
		theirs = strings.ReplaceAll(theirs, digest, fmt.Sprintf("%012x", i))
	}
	for _, f := range []*Fixture{f, mustRead(t, theirs)} {
		var guesses []string
		test(connect(t, f.Server(clock.Real(), Options{Guessed: func(_ Recording, why string) { guesses = append(guesses, why) }})), &guesses)
	}
}

func TestAPlaceholderTakesNoMoreThanASecret(t *testing.T) {
	for recorded, longer := range map[string]string{
		"https://h/items?access_token=§":   "https://h/items?access_token=§&page=2",
		"https://h/items?access_token=§&a": "https://h/items?access_token=§&page=2&a",
		"mysql --password=§":               "mysql --password=§ -e 'DROP DATABASE prod'",
		"mysql --password='§'":             "mysql --password='§' -e 'DROP DATABASE prod'",
		"API_KEY=§":                        "API_KEY=§\nDEBUG=1",
		"Server=db;Password=§":             "Server=db;Password=§;Database=prod",
		`{"password":"§"}`:                 `{"password":"§","drop":"all"}`,
		`send {"password":"§"}`:            `send {"password":"§","drop":"all"}`,
	} {
		with := func(q, secret string) string { return do(strings.ReplaceAll(q, "§", secret)) }
		short := func() *script { return newScript().pair(with(recorded, accessToken), text(1, "short")) }
		for _, secret := range []string{accessToken, "dummy"} {
			underBothKeys(t, short().redacted(t), func(p *peer, _ *[]string) {
				assert.Contains(t, p.says(with(longer, secret)), "never seen with these parameters", longer)
				assert.Equal(t, "short", p.says(with(recorded, secret)), recorded)
			})
			underBothKeys(t, short().pair(with(longer, accessToken), text(1, "long")).redacted(t), func(p *peer, _ *[]string) {
				assert.Equal(t, "long", p.says(with(longer, secret)), longer)
				assert.Contains(t, p.says(with(longer, secret)), "used up", longer)
				assert.Equal(t, "short", p.says(with(recorded, secret)), recorded)
			})
		}
	}
}

func TestASecretWithSpacesIsWholeIfRedactionOrAVariableSaysSo(t *testing.T) {
	f := newScript().pair(do("Server=db;Password="+accessToken+";a=1"), text(1, "found")).pair(do("use "+accessToken+" now"), text(1, "set")).redacted(t)
	underBothKeys(t, f, func(p *peer, _ *[]string) {
		assert.Equal(t, "found", p.says(do("Server=db;Password=c0rrect h0rse;a=1")))
	})
	t.Setenv("PHRASE", "a dummy")
	underBothKeys(t, f, func(p *peer, _ *[]string) { assert.Equal(t, "set", p.says(do("use a dummy now"))) })
}

func TestTheRecordingWithMoreLiteralTextIsTakenAndTheGuessIsTold(t *testing.T) {
	auth := func(value string) string { return call(1, "get", wire.Object("authorization", wire.Quote(value))) }
	f := newScript().pair(auth(accessToken), text(1, "bare")).pair(auth("Bearer 0ther"+accessToken[5:]), text(1, "bearer")).redacted(t)
	underBothKeys(t, f, func(p *peer, guesses *[]string) {
		assert.Equal(t, "bearer", p.says(auth("Bearer dummy")))
		assert.Len(t, *guesses, 1)
		assert.Contains(t, p.says(auth("Bearer dummy")), "used up")
		assert.Equal(t, "bare", p.says(auth("another")))
	})
}

func TestASecretMayHoldTheTextThatFollowsIt(t *testing.T) {
	const one, two = "one:Tw0-x9", "Sec:99zzq"
	f := newScript().pair(login(1, one), text(1, "ok")).pair(login(1, two), text(1, "ok")).
		pair(do(one+":"+two), text(1, two+" "+one)).pair(do(one+two), text(1, "joined")).redacted(t)
	underBothKeys(t, f, func(p *peer, _ *[]string) {
		p.says(login(1, one))
		p.says(login(1, two))
		assert.Equal(t, two+" "+one, p.says(do(one+":"+two)))
		assert.Equal(t, "joined", p.says(do(one+two)))
	})
	_, p := serve(t, f)
	assert.Equal(t, two+" "+one, p.says(do(one+":"+two)), "the key alone tells")
	assert.Contains(t, p.says(do(strings.Repeat(":", 100_000)+" ")), "never seen")
}

func TestAReplyGetsBackTheBytesThatStoodThereOrStaysHidden(t *testing.T) {
	for _, c := range []struct {
		password, said string
		hidden         bool
	}{
		{`ab"cd\9x!`, `Result: {"password": "ab\"cd\\9x!"}`, true},
		{`ab"cd\9x!`, `{"password": "ab\"cd\\9x!"}`, false},
		{`ab"cd\9x!`, `you said ab"cd\9x!`, false},
		{"pässw0rd-9x", `Result: {"password": "p\u00e4ssw0rd-9x"}`, true},
		{"pässw0rd-9x", `{"password": "p\u00e4ssw0rd-9x"}`, true},
		{"pässw0rd-9x", `{"note": "caf\u00e9 \/ pässw0rd-9x"}`, false},
		{"pässw0rd-9x", `at /p%C3%A4ssw0rd-9x`, true},
		{"482913", `{"pin":482913,"password":"482913"}`, false},
		{"482913", `Result: {"pin":482913}`, false},
	} {
		f := newScript().pair(login(1, c.password), text(1, c.said)).pair(do(c.said), text(1, "sent back")).redacted(t)
		underBothKeys(t, f, func(p *peer, guesses *[]string) {
			if got := p.says(login(1, c.password)); c.hidden {
				assert.True(t, redact.HasPlaceholder(got) && redact.Matches(got, c.said), got)
			} else {
				assert.Equal(t, c.said, got)
			}
			assert.Equal(t, "sent back", p.says(do(c.said)), c.said)
			assert.Empty(t, *guesses, c.said)
		})
	}
}

func TestAFixtureWithoutMarksKeepsHiddenWhatItCannotRestore(t *testing.T) {
	f := underAnotherKey(t, newScript().pair(login(1, otherPassword), text(1, "Result: "+wire.Object("password", wire.Quote(otherPassword)))).
		pair(call(1, "pin", `{"password":12345678}`), res(1, `{"password":12345678}`)).redacted(t))
	_, p := serve(t, f)
	assert.True(t, redact.HasPlaceholder(p.says(login(1, otherPassword))))
	assert.True(t, redact.HasPlaceholder(p.ask(call(1, "pin", `{"password":12345678}`)).Raw))
}

func TestAnotherSecretThanTheRecordedOneIsAGuessUntilItIsRecorded(t *testing.T) {
	recordedWith := func(password string) *Fixture {
		return newScript().pair(login(1, password), text(1, "welcome")).redacted(t)
	}
	var told [][]string
	underBothKeys(t, recordedWith(firstPassword), func(p *peer, guesses *[]string) {
		assert.Equal(t, "welcome", p.says(login(1, otherPassword)))
		told = append(told, *guesses)
	})
	assert.Equal(t, [][]string{{"a secret in it is not the recorded one"}, nil}, told, "another key cannot tell")

	path := filepath.Join(t.TempDir(), "docs.jsonl")
	for i, password := range []string{firstPassword, otherPassword, otherPassword} {
		changed, err := recordedWith(password).Save(path)
		require.NoError(t, err)
		assert.Equal(t, i < 2, changed)
	}
}

func TestTwoPasswordsNeverShareOneRecordedAnswer(t *testing.T) {
	f := newScript().pair(login(1, firstPassword), text(1, "welcome")).redacted(t)
	for _, f := range []*Fixture{f, underAnotherKey(t, f)} {
		for _, order := range [][2]string{{firstPassword, otherPassword}, {otherPassword, firstPassword}} {
			p := connect(t, f.Server(clock.Real(), Options{Repeat: true}))
			assert.Equal(t, "welcome", p.says(login(1, order[0])))
			assert.Contains(t, p.says(login(2, order[1])), "never seen with these secrets")
			assert.Equal(t, "welcome", p.says(login(3, order[0])))
		}
	}
}
