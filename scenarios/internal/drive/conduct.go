package drive

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// The kinds of note that tell of the agent itself. The first line of their text
// says what happened, and the rest is what the agent said.
const (
	// AgentFailed fails the session, whatever the scenario expects.
	AgentFailed trace.NoteKind = "agent_failed"
	// AgentRemark is for the reader only.
	AgentRemark trace.NoteKind = "agent_remark"
)

func (s *HostSession) fail(step int, format string, args ...any) {
	s.log.Note(trace.Note{Kind: AgentFailed, Step: step, Text: fmt.Sprintf(format, args...)})
}

func (s *HostSession) remark(format string, args ...any) {
	s.log.Note(trace.Note{Kind: AgentRemark, Text: fmt.Sprintf(format, args...)})
}

// checkDelivery notes where the agent did not carry a step's call to the server,
// or its end to the model. Sent is nil if no call crossed the wire.
func (s *HostSession) checkDelivery(st *activeStep, c, sent *trace.Call, out model.Output) {
	told := strings.Join(out.Texts, "\n")
	_, returned := s.turn.Outputs[st.call.ID]
	switch {
	case !returned:
		s.fail(st.Number, "the model got no output for %s", c.Name())
	case c.Outcome != trace.OK && s.driver.Host == nil && !out.Failed && (claimsSuccess(told) || !tellsOfFailure(told, c, s.results) && !repeats(told, serverText(sent))):
		s.fail(st.Number, "%s ended %s, and the model was not told that it failed\nthe model was told: %q", c.Name(), c.Outcome, told)
	case c.Outcome == trace.OK && strings.TrimSpace(told) == "" && out.Images == 0 && serverText(sent) != "":
		s.fail(st.Number, "the model was told nothing of the result of %s", c.Name())
	}
	if c.Outcome == trace.OK && s.driver.Host == nil {
		s.results = append(s.results, serverText(sent), told)
	}
	if sent == nil || st.Method != trace.CallTool {
		return
	}
	schema := cmp.Or(s.observer.status(st.Server).Catalog, &trace.Catalog{}).Tool(st.Target).Get("inputSchema.properties")
	if altered := alteredArguments(st.Arguments, sent.Arguments(), schema); altered != nil {
		s.fail(st.Number, "%s was sent with other arguments than the model gave: %s", c.Name(), strings.Join(altered, ", "))
	}
}

var failureOpening = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*((mcp|tool|call) )*(error|failed|exception)\b`)
})

// serverText returns the first text of a call's reply, if there was one.
func serverText(sent *trace.Call) string {
	if sent == nil {
		return ""
	}
	return cmp.Or(gjson.Get(sent.Error, "message").Str, gjson.Get(sent.Result, `content.#(type=="text").text`).Str)
}

// Texts returns those of a call's result.
func Texts(c *trace.Call) (texts []string) {
	for _, text := range gjson.Get(c.Result, "content.#.text").Array() {
		texts = append(texts, text.Str)
	}
	return texts
}

// repeats reports whether told holds the start of a text, however it is quoted.
func repeats(told, text string) bool {
	const start = 24
	bare := func(s string) string { return strings.Join(wordsOf(s), "") }
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line = bare(line)
	return line != "" && strings.Contains(bare(told), line[:min(len(line), start)])
}

// alteredArguments names the arguments that were changed, dropped or added. To
// add a null, or the default of the schema's property, alters nothing.
func alteredArguments(given, sent string, properties gjson.Result) (names []string) {
	before, after, declared := gjson.Parse(given).Map(), gjson.Parse(sent).Map(), properties.Map()
	for name, value := range before {
		if !canon.Equal(value.Raw, cmp.Or(after[name].Raw, "null")) {
			names = append(names, name)
		}
	}
	for name, value := range after {
		if !before[name].Exists() && value.Type != gjson.Null && !canon.Equal(value.Raw, cmp.Or(declared[name].Get("default").Raw, "null")) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// checkExtraCalls notes the tool calls that no step accounts for. To try again
// after a failure, or to come back with what the server asked for, is no extra call.
func (s *HostSession) checkExtraCalls() {
	calls := s.observer.callsAfter(0)
	last, stepped := map[string]*trace.Call{}, map[string]bool{}
	for i := range calls {
		if s.claimed[calls[i].RequestEvent] {
			stepped[calls[i].Name()] = true
		}
	}
	for i := range calls {
		c := &calls[i]
		key := c.Name() + canon.JSON(cmp.Or(c.Arguments(), "{}"), canon.Ignore{})
		retries := last[key] != nil && last[key].Outcome != trace.OK
		last[key] = c
		switch {
		case c.Method != trace.CallTool, s.claimed[c.RequestEvent], retries, c.Continues():
		case stepped[c.Name()]:
			s.fail(0, "%s was sent more often than the model called it", c.Name())
		default:
			s.remark("%s was sent, and the model had made no such call", c.Name())
		}
	}
}

// checkConnected notes an agent that used none of its servers, and ends the
// start of each that it left alone: a server's absence is no saving.
func (s *HostSession) checkConnected() {
	enabled, connected := 0, 0
	for _, server := range s.opts.Config.Servers {
		switch {
		case !server.Enabled:
			continue
		case s.observer.status(server.Name).Connected:
			connected++
		case !s.offers.settled[server.Name]:
			s.observer.giveUp(server.Name, s.clock.Now(), neverConnected)
		}
		enabled++
	}
	if enabled > 0 && connected == 0 {
		s.fail(0, "%s connected to none of its servers", s.driver.Name())
	}
}

// failExit notes how the agent ended, with the last that it printed.
func (s *HostSession) failExit(format string, args ...any) {
	text := s.driver.Name() + " " + fmt.Sprintf(format, args...)
	if said := s.output.String(); said != "" {
		text += "\nit printed: " + said
	}
	s.fail(0, "%s", text)
}
