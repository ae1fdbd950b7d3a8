//go:build interop

package interop

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const scenarioFile = "test.scenario.yaml"

// archiveOf returns the files of a generated setup, with a step for each tool.
func archiveOf(host string, setup *doc.Node) *txtar.Archive {
	archive := &txtar.Archive{}
	var servers *doc.Node
	calls := &doc.Node{Kind: doc.List}
	arguments := new(doc.Node).With("query", doc.Str("leave")).With("limit", doc.Num(3))
	// With valid: false, only what the host may reject fails a step for its form.
	expect := new(doc.Node).With("outcome", doc.Str("answered")).With("contains", doc.Str(lastWords)).With("valid", doc.Boolean(false))
	for _, file := range setup.Members {
		text := string(file.Value.JSON()) + "\n"
		switch {
		case file.Key == scenarioFile:
			continue
		case filepath.Ext(file.Key) == ".toml":
			text = file.Value.TOML()
		case filepath.Ext(file.Key) == ".yaml" && file.Value.Has("name"):
			server := file.Value.Get("name").Text
			servers = servers.With(server, new(doc.Node).With("fake", doc.Str(file.Key)))
			for _, tool := range cmp.Or(file.Value.Get("tools"), &doc.Node{}).Items {
				name := cmp.Or(tool.Get("name"), tool).Text
				// Codex cannot be given an approval.
				approves := host == "claude" && len(name)%3 != 1
				calls.Items = append(calls.Items, new(doc.Node).With("call", doc.Str(trace.ToolName(server, name))).With("args", arguments).
					With("approve", doc.Boolean(approves)).With("expect", expect))
			}
		}
		archive.Files = append(archive.Files, txtar.File{Name: file.Key, Data: []byte(text)})
	}
	scenario := setup.Get(scenarioFile).With("servers", servers).With("steps", calls)
	archive.Files = append(archive.Files, txtar.File{Name: scenarioFile, Data: []byte(scenario.YAML())})
	return archive
}

// A question is one thing that a run may show, about a server or a tool.
type question struct{ aspect, subject string }

// The aspects.
const (
	declares         = "capabilities"
	instructionCost  = "instruction tokens"
	offered          = "offered"
	definitionCost   = "definition tokens"
	asked            = "asked"
	arrived          = "arrived"
	outcome          = "outcome"
	elicited         = "answer to the server"
	resultCost       = "result tokens"
	textReachesModel = "text reaches the model"
	answerAsTold     = "answer as told"
)

// An observation holds the answers that a run gave. One that is missing or empty is unknown.
type observation struct {
	answers map[question]string
	// sent holds each tool as the model got it, and told what the model got for its call.
	sent, told map[string]string
	// guessed marks the tools whose answers the imitation knows only in part.
	guessed map[string]bool
	// malformed marks those whose steps failed for a reply that breaks the protocol or the output schema.
	malformed map[string]bool
	// reviewed marks those whose steps failed as a model of Anthropic's decides on the call.
	reviewed map[string]bool
	// undecided marks those whose calls are, or may be, left to a person or to such a model.
	undecided map[string]bool
	// failure says why the run showed nothing.
	failure string
}

// observe runs a setup under --host or --drive.
func observe(t *testing.T, host string, archive *txtar.Archive, args ...string) observation {
	s := setup{home: workspace{t, t.TempDir()}, project: newWorkspace(t)}
	s.add(archive)
	result, session, err := s.try(t, args...)
	if err != nil {
		return observation{failure: err.Error()}
	}
	o := observation{
		answers: map[question]string{}, sent: map[string]string{}, told: map[string]string{},
		guessed: map[string]bool{}, malformed: map[string]bool{}, reviewed: map[string]bool{}, undecided: map[string]bool{},
	}
	o.addStarts(session)
	o.addOffers(session, result)
	o.addCalls(session, result)
	o.addAnswers(session, host)
	return o
}

func (o *observation) set(aspect, subject string, answer any) {
	o.answers[question{aspect, subject}] = fmt.Sprint(answer)
}

func (o *observation) addStarts(session *trace.Trace) {
	for _, c := range session.Requests(trace.ServerSide) {
		params := gjson.Parse(c.Params)
		declared := cmp.Or(params.Get("capabilities").Raw, params.Get(`_meta.io\.modelcontextprotocol/clientCapabilities`).Raw)
		if declared != "" && c.Outcome == trace.OK {
			o.set(declares, c.Server, canon.JSON(declared, canon.Ignore{}))
		}
	}
}

func (o *observation) addOffers(session *trace.Trace, result gjson.Result) {
	aborted := len(session.Notes(trace.Aborted)) > 0 // so no model was ever asked
	costs := map[string]int64{}
	for _, item := range result.Get("definitions").Array() {
		costs[item.Get("name").Str] = item.Get("tokens").Int()
	}
	incomplete := map[string]bool{}
	for _, c := range session.Catalogs() {
		incomplete[c.Server] = c.Incomplete != ""
		for _, tool := range c.Tools {
			o.sent[trace.ToolName(c.Server, tool.Name)] = cmp.Or(tool.Sent, string(tool.Definition))
		}
	}
	for _, step := range result.Get("steps").Array() {
		server, tool := step.Get("server").Str, step.Get("tool").Str
		cost, ok := costs[tool]
		if aborted || !ok && incomplete[server] {
			o.set(offered, tool, "")
			continue
		}
		o.set(offered, tool, ok)
		if ok {
			o.set(definitionCost, tool, cost)
			o.set(instructionCost, server, costs[server+" instructions"])
		}
	}
}

var answerInReply = regexp.MustCompile(`the person said (\w+)`)

func (o *observation) addCalls(session *trace.Trace, result gjson.Result) {
	arrivals := map[string][]string{}
	for _, c := range session.Requests(trace.ServerSide) {
		if c.Method == trace.CallTool && !c.Continues() {
			arrivals[c.Name()] = append(arrivals[c.Name()], canon.JSON(c.Arguments(), canon.Ignore{}))
		}
	}
	for _, n := range session.Notes(trace.Skipped) {
		o.undecided[trace.ToolName(n.Server, n.Tool)] = strings.Contains(n.Text, "cannot decide on this call unattended")
	}
	for _, step := range result.Get("steps").Array() {
		tool, ended := step.Get("tool").Str, trace.Outcome(step.Get("outcome").Str)
		o.told[tool] = step.Get("reason").Str + step.Get("result").Str // a reason has only the start of a long error
		o.undecided[tool] = step.Get("decision.action").Str == policy.Ask || step.Get("decision.reviewer").Exists()
		if ended == "" {
			o.set(outcome, tool, "") // the step was not run
			continue
		}
		o.malformed[tool] = strings.Contains(step.Get("failure").Str, "may not read it")
		o.reviewed[tool] = strings.Contains(step.Get("failure").Str, "which may refuse it")
		o.set(outcome, tool, ended)
		o.set(arrived, tool, arrivals[tool])
		if unlisted := ended == trace.Error && len(arrivals[tool]) == 0; !unlisted && ended != trace.Denied && ended != trace.Unavailable {
			o.set(asked, tool, step.Get("decision.action").Str == policy.Ask)
		}
		if len(arrivals[tool]) > 0 {
			o.set(resultCost, tool, step.Get("result_tokens").Int())
		}
		if said := answerInReply.FindStringSubmatch(o.told[tool]); said != nil {
			o.set(elicited, tool, said[1])
		}
		if ended == trace.OK || ended == trace.ToolError {
			o.set(textReachesModel, tool, !slices.ContainsFunc(result.Get("checks").Array(), func(check gjson.Result) bool {
				return !check.Get("passed").Bool() && check.Get("dimension").Str == "steps" && strings.HasSuffix(check.Get("name").Str, tool)
			}))
		}
	}
}

// addAnswers takes what a step's expectations read of each answer that a server gave.
func (o *observation) addAnswers(session *trace.Trace, host string) {
	for _, c := range session.Calls() {
		if !slices.Contains([]trace.Outcome{trace.OK, trace.ToolError, trace.Error}, c.Outcome) || c.RequestID == "" || c.Result+c.Error == "" {
			continue
		}
		if session.Origin != trace.Driven {
			told, exact := hosts.Named(host).Model.AsTold(c)
			c, o.guessed[c.Name()] = told, !exact
		}
		o.set(answerAsTold, c.Name(), canon.JSON(c.Result+c.Error, canon.Ignore{}))
	}
}

// evidence returns what helps a reader to understand an answer.
func (o *observation) evidence(q question) string {
	if q.aspect == definitionCost {
		return o.sent[q.subject]
	}
	return o.told[q.subject]
}
