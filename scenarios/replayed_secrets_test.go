package scenarios_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/scenarios"
)

// underBothKeys runs a test on the fixture as this user recorded it, and as another would have.
func (r *updateRig) underBothKeys(test func()) {
	test()
	theirs := regexp.MustCompile(`"key":"\w+"`).ReplaceAllString(r.fixture(), `"key":"0123456789ab"`)
	for _, digest := range redact.Digests(theirs) {
		theirs = strings.ReplaceAll(theirs, digest, "000000"+digest[6:])
	}
	r.write("notes.jsonl", theirs)
	test()
}

func (r *updateRig) fails(name string) string {
	r.Helper()
	run, err := scenarios.Run(r.Context(), scenarios.Options{}, name+".scenario.yaml")
	require.NoError(r, err)
	require.False(r, run.Scenarios[0].Passed)
	return failures(run.Scenarios[0])
}

func TestAStepWithAnotherPasswordThanItWasRecordedWithFails(t *testing.T) {
	for _, steps := range []string{
		"steps: [{call: mcp.notes.login, args: {password: '§'}}]",
		"steps: [{call: mcp.notes.login, args: {url: 'postgres://ann:§@db/notes'}}]",
		"steps: [{call: mcp.notes.login, args: {url: 'postgres://ann:§%40x@db/notes', q: 'https://h.example/?password=§%2Fy'}}]",
		`steps: [{call: mcp.notes.login, args: {body: '{"password":"§\"x"}'}}]`,
		"cases: [{pw: '§'}]\nsteps: [{call: mcp.notes.login, capture: {t: $.text}}, {call: mcp.notes.login, args: {a: '{{t}}', password: '{{pw}}'}}]",
	} {
		r := newUpdateRig(t)
		r.serve("{name: login, replies: [{text: welcome}]}")
		with := func(name, password string) {
			r.scenario(name, "profile: one", strings.ReplaceAll(steps, "§", password))
		}
		with("a", "Tr0ub4dor-3")
		r.passes(true, "a")
		require.NotContains(t, r.fixture(), "Tr0ub4dor")
		assert.Regexp(t, `(?m)^{"session":1,"scenario":"a.scenario.yaml",("reach":"[\w:]+",)?"key":"\w+"}$`, r.fixture(), "nothing else derives from the password")
		for _, name := range []string{"a", "borrower"} {
			with(name, "wr0ng-passw0rd")
			assert.Contains(t, r.fails(name), "never seen with these secrets", steps)
		}
		assert.NotContains(t, r.passes(true, "a"), "unchanged")
		with("a", "Tr0ub4dor-3")
		r.passes(true, "a")
		r.underBothKeys(func() {
			with("a", "Tr0ub4dor-3")
			assert.Equal(t, "\n", r.passes(false, "a"))
			with("a", redact.Placeholders(r.fixture())[0])
			r.passes(false, "a")
			r.scenario("a", "profile: one", regexp.MustCompile(`§(%\w+|\\"x)?`).ReplaceAllString(steps, ""))
			assert.Contains(t, r.fails("a"), "never seen", steps)
		})
	}
}

func TestStepsThatDifferOnlyInAPasswordGetTheirOwnAnswers(t *testing.T) {
	r := newUpdateRig(t)
	r.serve("{name: login, replies: [{text: first, times: 1}, {text: second}]}")
	one, two := "{call: mcp.notes.login, args: {password: Tr0ub4dor-3}, expect: {equals: first}}", "{call: mcp.notes.login, args: {password: 0ther-Pw9}, expect: {equals: second}}"
	r.scenario("a", "profile: one", steps(one, two))
	r.passes(true, "a")
	r.scenario("a", "profile: one", steps(two, one))
	assert.Equal(t, "\n", r.passes(false, "a"))
}

func TestAMadeUpTokenDoesNotReplayAsTheOneThatTheServerGave(t *testing.T) {
	r := newUpdateRig(t)
	r.serve("{name: open, replies: [{structured: {access_token: zq8Xk2Lm9Pw4Rt7v}}]}, {name: read, replies: [{text: tea}]}")
	with := func(token string) {
		r.scenario("a", "profile: one", steps("{call: mcp.notes.open, capture: {t: $.structuredContent.access_token}}", "{call: mcp.notes.read, args: {access_token: '"+token+"'}}"))
	}
	r.scenario("a", "profile: one", steps("{call: mcp.notes.open}", "{call: mcp.notes.read, args: {q: 'at /a/zq8Xk2Lm9Pw4Rt7v.'}}"))
	r.passes(true, "a") // a server that always gives the same one
	with("{{t}}")
	r.passes(true, "a")
	with("f0rged-t0ken-x9")
	assert.Contains(t, r.fails("a"), "never seen with these secrets")
}
