package policy

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func layer(t require.TestingT, name, text string) Layer {
	root, err := doc.ParseYAML(name+".yaml", text)
	require.NoError(t, err)
	l := Layer{Name: name, Narrows: name == "profile", IgnoresGrants: name == "organisation"}
	require.NoError(t, doc.Decode(root, &l.Rules))
	return l
}

func tool(name, annotations string) trace.Tool {
	return trace.Tool{Name: name, Definition: json.RawMessage(`{"annotations":{` + annotations + `}}`)}
}

const readOnly = `"readOnlyHint":true`

func TestDenyBeatsAllowAndNamesItsLine(t *testing.T) {
	p := New(layer(t, "project", "allow: [mcp.docs.delete_page]\ndeny:\n  - mcp.wiki\n  - mcp.docs.delete*\n"))
	d := p.Decide("docs", tool("delete_page", readOnly))
	assert.Equal(t, Deny, d.Action)
	assert.Equal(t, "project: deny mcp.docs.delete*", d.Rule)
	assert.Equal(t, "project.yaml:4", d.Pos.String())
}

func TestAnAbsentAllowIsEverythingAndAnEmptyOneNothing(t *testing.T) {
	for text, want := range map[string]string{"{}": Auto, "allow: []": Deny, "allow:": Deny, "allow: [mcp.docs.other]": Deny} {
		assert.Equal(t, want, New(layer(t, "project", text)).Decide("docs", tool("read", readOnly)).Action, text)
	}
}

func TestClassComesFromTheRulesAndThenFromAnnotations(t *testing.T) {
	p := New(layer(t, "project", "risk: {read: [mcp.s.get*], test: [mcp.s.check], database: [mcp.s.get_rows]}"))
	for _, c := range []struct{ name, annotations, class, action string }{
		{"a", "", Write, Ask},
		{"a", readOnly, Read, Auto},
		{"a", `"readOnlyHint":"true"`, Write, Ask},
		{"a", `"ReadOnlyHint":true`, Write, Ask},
		{"a", readOnly + `,"destructiveHint":true`, Write, Ask},
		{"a", readOnly + `,"openWorldHint":true`, Network, Ask},
		{"get", "", Read, Auto},
		{"check", "", Test, Auto},
		{"get_rows", readOnly, Database, Ask},
	} {
		d := p.Decide("s", tool(c.name, c.annotations))
		assert.Equal(t, [2]string{c.class, c.action}, [2]string{d.Class, d.Action}, "%+v", c)
	}
}

func TestAToolInSeveralClassesGetsTheStrictestAction(t *testing.T) {
	p := New(layer(t, "project", "risk: {test: [mcp.s], database: [mcp.s.sql]}\napproval: {test: deny, database: auto, network: auto}"))
	d := p.Decide("s", tool("sql", ""))
	assert.Equal(t, [2]string{Database, Deny}, [2]string{d.Class, d.Action})
	assert.Equal(t, Ask, p.Decide("other", tool("post", `"openWorldHint":true`)).Action, "it is still a write")
}

func TestALowerLayerCannotReclassAToolToEscape(t *testing.T) {
	project := layer(t, "project", "risk: {read: [mcp.s.wipe]}\napproval: {write: auto, database: auto}")
	assert.Equal(t, Auto, New(project).Decide("s", tool("wipe", "")).Action)
	assert.Equal(t, Deny, New(layer(t, "user", "approval: {write: deny}"), project).Decide("s", tool("wipe", "")).Action)
	assert.Equal(t, Ask, New(layer(t, "user", "risk: {database: [mcp.s]}"), project).Decide("s", tool("wipe", "")).Action)
}

func TestAProfileCannotLoosenEvenADefault(t *testing.T) {
	profile := layer(t, "profile", "risk: {read: [mcp.s]}\napproval: {write: auto}")
	project := layer(t, "project", "{}")
	assert.Equal(t, Ask, New(project, profile).Decide("s", tool("wipe", "")).Action)
	assert.Len(t, profile.Loosens([]Layer{project}), 1)
}

func TestAGrantLiftsOnlyAQuestionBelowTheOrganisation(t *testing.T) {
	everything, err := ParsePattern("*")
	require.NoError(t, err)
	for _, c := range []struct{ name, text, want string }{
		{"user", "approval: {write: ask}", Auto},
		{"organisation", "{}", Auto},
		{"organisation", "approval: {write: ask}", Ask},
		{"project", "approval: {write: deny}", Deny},
		{"project", "deny: [mcp.s]", Deny},
	} {
		p := New(layer(t, c.name, c.text))
		p.Granted = []Pattern{everything}
		d := p.Decide("s", tool("wipe", ""))
		assert.Equal(t, c.want, d.Action, "%+v", c)
		assert.Equal(t, c.want == Auto, d.Approved, "%+v", c)
	}
}

func TestOnlyServersThatMayOfferAToolAreNeeded(t *testing.T) {
	p := New(layer(t, "project", "deny: [mcp.a.*, mcp.b.x*]"), layer(t, "profile", "allow: [mcp.a, mcp.b.read, 'mcp.c*.get']"))
	for server, want := range map[string]bool{"a": false, "b": true, "cd": true, "d": false} {
		assert.Equal(t, want, p.Needs(server), server)
	}
}

func TestEveryRateAndTheTightestTokenLimitsApply(t *testing.T) {
	p := New(
		layer(t, "user", "rate_limits: [{match: mcp.a, calls: 1, per: 1s}]\ntoken_limits: {result: 100}"),
		layer(t, "project", "rate_limits: [{match: mcp.a, calls: 99, per: 1m}]\ntoken_limits: {result: 900, session: 50}"))
	require.Len(t, p.Limits.Rates, 2)
	assert.Equal(t, time.Second, p.Limits.Rates[0].Per)
	assert.Equal(t, [2]int{100, 50}, [2]int{p.Limits.ResultTokens, p.Limits.SessionTokens})
	zero := layer(t, "project", "rate_limits: [{match: mcp.a, calls: 0, per: 1s}]\ntoken_limits: {result: 0}")
	assert.Len(t, zero.Check(), 2)
}

func TestNoProfileEverLoosensADecision(t *testing.T) {
	patterns := rapid.SampledFrom([]string{"[]", "[mcp.a]", "[mcp.a.x]", "['mcp.*.y', mcp.b]"})
	rules := rapid.Custom(func(t *rapid.T) string {
		text := fmt.Sprintf("risk: {%s: %s}\napproval: {%s: %s}\n", rapid.SampledFrom(classes[:]).Draw(t, "class"), patterns.Draw(t, "risk"),
			rapid.SampledFrom(classes[:]).Draw(t, "ruled"), rapid.SampledFrom(actions).Draw(t, "action"))
		return text + rapid.SampledFrom([]string{"allow: ", "deny: ", "# "}).Draw(t, "list") + patterns.Draw(t, "patterns")
	})
	rapid.Check(t, func(t *rapid.T) {
		above := []Layer{layer(t, "user", rules.Draw(t, "user")), layer(t, "project", rules.Draw(t, "project"))}
		wide, narrow := New(above...), New(append(above, layer(t, "profile", rules.Draw(t, "profile")))...)
		for _, server := range []string{"a", "b"} {
			for _, it := range []trace.Tool{tool("x", ""), tool("y", readOnly), tool("y", `"openWorldHint":true`)} {
				before, after := wide.Decide(server, it), narrow.Decide(server, it)
				assert.GreaterOrEqual(t, slices.Index(actions, after.Action), slices.Index(actions, before.Action))
				assert.NotEmpty(t, after.Rule)
				assert.True(t, after.Action == Deny || narrow.Needs(server))
			}
		}
	})
}
