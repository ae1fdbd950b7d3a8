package scenarios_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/modeltest"
	"github.com/mcpbench/mcpbench/scenarios"
)

func recordings(t *testing.T) string { return textOf(t, turnsFile) + textOf(t, "shop.jsonl") }

func TestEachFlagKeepsItsOwnTurns(t *testing.T) {
	server, model := writeShop(t, shopping, twoTrials)
	require.NoError(t, os.WriteFile("other.yaml", fmt.Appendf(nil, "servers: {shop: {url: %q}}\npolicy: {deny: [mcp.shop.look]}\nredact: {patterns: ['3 l.ft']}", server.URL), 0o600))
	replaceIn(t, "mcpbench.yaml", "b: {}}", "codex: {}}\nagents: {a: {deny: [mcp.shop.look]}}")
	runs := []scenarios.Options{{}, {Config: "other.yaml"}, {Profile: "a"}, {Agent: "a"}, {Profile: "codex"}, {Host: "codex"}}
	for _, opts := range runs {
		opts.Update, opts.AllowWrites = true, true
		runTask(t, opts)
		assert.Len(t, model.Take(), 6)
	}
	runTask(t, scenarios.Options{Update: true, Config: "./mcpbench.yaml"})
	assert.Empty(t, model.Take(), "that is the scenario's own")
	assert.NotContains(t, textOf(t, turnsFile), "REDACTED")
	for _, opts := range runs {
		s := runTask(t, opts)
		assert.Equal(t, 2, s.Task.Passed, failures(s))
	}
}

func TestTurnsRecordedFromAConfigurationThatOnlyAFlagNamesReplayWithoutIt(t *testing.T) {
	writeShop(t, shopping, twoTrials)
	require.NoError(t, os.Rename("mcpbench.yaml", "live.yaml"))
	replaceIn(t, "test.scenario.yaml", "config: mcpbench.yaml", "")
	require.True(t, runTask(t, scenarios.Options{Update: true, AllowWrites: true, Config: "live.yaml"}).Passed)
	s := runTask(t, replaying)
	assert.True(t, s.Passed, failures(s))
}

func TestTheTrialsOfACellThatIsNotRunStayUntilAnotherTaskIsRecordedWhole(t *testing.T) {
	writeShop(t, shopping, twoTrials, "matrix: {profile: [a, b]}")
	runTask(t, writing)
	for _, change := range [][3]string{
		{"test.scenario.yaml", "[a, b]", "[a]"}, {"mcpbench.yaml", ", b: {}", ""}, {"test.scenario.yaml", "name: m1", "name: m2"},
	} {
		replaceIn(t, change[0], change[1], change[2])
		require.True(t, runTask(t, writing).Passed)
	}
	replaceIn(t, "test.scenario.yaml", "Buy one.", "Buy it.")
	require.False(t, runTask(t, updating).Passed, "its write is refused")
	assert.Contains(t, textOf(t, turnsFile), `"cell":"b"`)
	assert.Contains(t, textOf(t, "shop.jsonl"), "b, trial 2")

	assert.Contains(t, strings.Join(runTask(t, writing).Notes, "\n"), "has lost the trials of an earlier task, of b")
	assert.NotContains(t, textOf(t, turnsFile), `"cell":"b"`)
	assert.NotContains(t, textOf(t, "shop.jsonl"), "b, trial")
	assert.True(t, runTask(t, replaying).Passed)
}

func TestANewRuleOfRedactionReachesEveryRecording(t *testing.T) {
	for name, test := range map[string]struct{ rule, description, stock, said string }{
		"a result":         {"patterns: ['zq[0-9a-z]+']", "", wire.TextResult("in bay zq77x1k9"), "Done."},
		"a description":    {"patterns: ['zq[0-9a-z]+']", "Looks in zq77x1k9.", wire.TextResult("3 left"), "Done."},
		"only the fixture": {"patterns: ['zq[0-9a-z]+']", "", `{"content":[],"_meta":{"bay":"zq77x1k9"}}`, "Done."},
		"an echo":          {"keys: [bay]", "", wire.TextResult(`{"bay":"zq77x1k9"}`), "From zq77x1k9."},
	} {
		t.Run(name, func(t *testing.T) {
			server, model := writeShop(t, modeltest.Script(looking, buying, modeltest.Say(test.said)), twoTrials)
			server.set(func() { server.description, server.stock = test.description, test.stock })
			runTask(t, writing)
			runTask(t, scenarios.Options{Update: true, AllowWrites: true, Profile: "b"})
			require.Contains(t, recordings(t), "zq77")
			model.Take()
			replaceIn(t, "test.scenario.yaml", "times: 2}", "times: 2}\nredact: {"+test.rule+"}")
			for _, opts := range []scenarios.Options{updating, replaying, {Profile: "b"}} {
				s := runTask(t, opts)
				assert.True(t, s.Passed, failures(s)+s.Error)
				assert.NotContains(t, recordings(t), "zq77")
			}
			assert.Empty(t, model.Take())
			assert.NotContains(t, strings.Join(runTask(t, updating).Notes, "\n"), "afresh")
		})
	}
}

func TestUpdatesAtOnceKeepEachOthersSessions(t *testing.T) {
	writeShop(t, shopping, "servers: {shop: {replay: shop.jsonl}}\nrepeat: {times: 12}", "matrix: {profile: [a, b]}")
	t.Setenv(machine.TestRoot, t.TempDir()) // without it a test has no folder for locks
	var updates sync.WaitGroup
	for _, profile := range []string{"a", "b"} {
		updates.Go(func() {
			_, err := scenarios.Run(t.Context(), scenarios.Options{Update: true, AllowWrites: true, Profile: profile})
			assert.NoError(t, err)
		})
	}
	updates.Wait()
	assert.Equal(t, 24, strings.Count(textOf(t, "shop.jsonl"), ", trial "))
}

func TestASecretThatTheModelMadeUpDoesNotStopLaterUpdates(t *testing.T) {
	server, model := writeShop(t, modeltest.Script(looking, modeltest.Call("mcp__shop__buy", `{"password":"Xk29fLq0pZ"}`), answering), twoTrials)
	require.True(t, runTask(t, writing).Passed)
	model.Take()
	s := runTask(t, writing)
	assert.True(t, s.Passed, failures(s))
	assert.Empty(t, model.Take())
	require.NoError(t, os.Remove("shop.jsonl"))
	s = runTask(t, writing)
	assert.True(t, s.Passed, failures(s)+s.Error)
	assert.NotContains(t, strings.Join(server.takeCalls(), ""), "REDACTED")
}

func TestAModelSeesImagesAndItsTurnsAreStaleIfOneChanges(t *testing.T) {
	const first, second = "R0lGODlhAQABAAAAACw7", "R0lGODlhAgABAAAAACw7"
	server, model := writeShop(t, shopping, twoTrials)
	for _, image := range []struct {
		data string
		asks int
	}{{first, 6}, {first, 0}, {second, 4}} {
		server.set(func() {
			server.stock = `{"content":[{"type":"image","mimeType":"image/gif","data":"` + image.data + `"}]}`
		})
		require.True(t, runTask(t, writing).Passed)
		requests := model.Take()
		require.Len(t, requests, image.asks)
		if image.asks > 0 {
			assert.Contains(t, requests[1].Body, image.data)
		}
		assert.NotContains(t, textOf(t, turnsFile), image.data)
		assert.True(t, runTask(t, replaying).Passed)
	}
	replaceIn(t, "shop.jsonl", second, first)
	assert.Contains(t, failures(runTask(t, replaying)), "an image in the result of mcp__shop__look has changed")

	replaceIn(t, "test.scenario.yaml", "name: m1", "name: m1, text_only: true")
	runTask(t, writing)
	assert.Equal(t, []string{"[image/gif, not shown]"}, model.Take()[0].Results)
}

func TestAModelGetsOnlyWhatItsHostPassesOn(t *testing.T) {
	server, model := writeShop(t, shopping)
	server.set(func() { server.stock = `{"content":[{"type":"text","text":"some"}],"structuredContent":{"left":3}}` })
	for host, told := range map[string]string{"mcpbench": "some\n{\"left\":3}", "claude": `{"left":3}`} {
		runTask(t, scenarios.Options{Live: true, AllowWrites: true, Host: host})
		assert.Equal(t, []string{told}, model.Take()[1].Results, host)
	}
	server.set(func() { server.stock = wire.TextResult(strings.Repeat("three left ", 6000)) })
	s := runTask(t, scenarios.Options{Live: true, AllowWrites: true, Host: "claude"})
	assert.Equal(t, 1, s.Task.Inconclusive)
	assert.Contains(t, failures(s), "claude cuts the result of mcp.shop.look")
}

func TestAModelWritesToNoLiveServerWithoutConsent(t *testing.T) {
	server, _ := writeShop(t, shopping)
	for _, opts := range []scenarios.Options{updating, {Live: true}} {
		assert.Contains(t, failures(runTask(t, opts)), "--allow-writes")
		assert.Equal(t, []string{"look{}"}, server.takeCalls())
	}
	assert.Contains(t, failures(runTask(t, replaying)), "ends before mcp__shop__buy was answered")
	assert.Equal(t, []string{"look{}"}, server.takeCalls(), "a replay does not send what the update was refused")
}

func TestTwoScenariosDoNotShareTheirTurns(t *testing.T) {
	writeShop(t, shopping, twoTrials)
	require.NoError(t, os.WriteFile("test.yaml", []byte(textOf(t, "test.scenario.yaml")), 0o600))
	_, err := scenarios.Run(t.Context(), writing, "test.yaml")
	assert.ErrorContains(t, err, "the same file as those of test.scenario.yaml")
}
