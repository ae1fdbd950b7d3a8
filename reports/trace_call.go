package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// Call draws one call with what surrounds it. Unless whole is set, long
// payloads are cut, and it says so.
func Call(w io.Writer, in *recorder.Inspection, whole bool) error {
	t := newTerm(w)
	id := recorder.CallID(in.ID)
	t.line(accent.of(id), "  ", bold.of(in.Name()), "  ", callOutcome(in.Outcome), " after ", result.ToMillis(in.Latency()))
	t.indented(func() {
		t.fact("reason", shorten(in.Reason, longestPayload))
		t.fact("time", in.Time.Format(time.DateTime))
		t.fact("session", sessionSummary(in.In))
		t.fact("server", strings.TrimSpace(in.Server+" "+in.ServerVersion))
		if c := in.Connection; c != nil {
			t.fact("command", words.Command(c.Command))
			t.fact("folder", c.Dir)
			t.fact("url", c.URL)
			t.fact("status", exitText(c, in.In))
		}
		t.fact("decision", decisionText(in.Decision))
		t.fact("fault", in.Fault)
	})
	block := func(title, note, text string, keepEnd bool) {
		if text != "" {
			t.heading(title, dim.of(note))
			t.indented(func() { t.payload(text, whole, keepEnd) })
		}
	}
	size := " (" + humanize.Bytes(uint64(in.ResultSize)) + ")"
	block("Arguments", "", indentJSON(argumentsOf(in.Call)), false)
	block("Result", size, resultText(in.Result), false)
	if in.Withheld() {
		block("Result", size, "not captured", false)
	}
	block("Error", size, indentJSON(in.Error), false)
	block("Stderr", " around the call", in.Stderr, true)
	t.protocolFindings(in.Findings)
	if in.Failed() && in.RequestID != "" && !in.Summary {
		t.line()
		t.line(dim.of("Send it again with: mcpbench retry " + id))
	}
	return t.flush()
}

// fact draws a labelled value, if there is one.
func (t *term) fact(label, value string) {
	if value != "" {
		t.paragraph(dim.ofFormat("%-10s", label), value)
	}
}

const longestPayload = 4000

func (t *term) payload(text string, whole, keepEnd bool) {
	left := len(text) - longestPayload
	note := dim.ofFormat("… %s more; --all or --json shows everything", humanize.Bytes(uint64(max(left, 0))))
	switch {
	case whole || left <= 0:
		t.paragraph(nil, text)
	case keepEnd:
		t.line(note)
		t.paragraph(nil, strings.ToValidUTF8(text[left:], ""))
	default:
		t.paragraph(nil, strings.ToValidUTF8(text[:longestPayload], ""))
		t.line(note)
	}
}

// indentJSON leaves alone what is short, and what indenting could make huge.
func indentJSON(raw string) string {
	const shortest, mostNested = 80, 2000
	var b bytes.Buffer
	if len(raw) < shortest || strings.Count(raw, "[")+strings.Count(raw, "{") > mostNested || json.Indent(&b, []byte(raw), "", "  ") != nil {
		return raw
	}
	return b.String()
}

// resultText gives text blocks as text, and all else as JSON.
func resultText(raw string) string {
	doc := gjson.Parse(raw)
	if len(doc.Get("content").Array()) == 0 {
		return indentJSON(raw)
	}
	var parts []string
	for _, block := range doc.Get("content").Array() {
		if text := block.Get("text"); block.Get("type").Str == "text" && text.Str != "" {
			parts = append(parts, text.Str)
		} else {
			parts = append(parts, indentJSON(block.Raw))
		}
	}
	if structured := doc.Get("structuredContent"); structured.Exists() {
		parts = append(parts, "structuredContent: "+indentJSON(structured.Raw))
	}
	return strings.Join(parts, "\n")
}

func sessionSummary(s *recorder.Session) string {
	text := recorder.SessionID(s.ID) + " (" + strings.TrimSpace(string(s.Origin)+" "+s.Name) + ")"
	if s.Incomplete != "" {
		text += ", " + sessionStatus(s).text
	}
	if s.Summary {
		text += ", summary capture"
	}
	return text
}

func exitText(c *recorder.Connection, s *recorder.Session) string {
	switch {
	case c.Exit != nil:
		return c.Exit.String()
	case s.Live:
		return "still running"
	}
	return "end not recorded"
}

func decisionText(d *trace.Decision) string {
	if d == nil {
		return ""
	}
	text := cmp.Or(map[string]string{"auto": "allowed without asking", "deny": "denied", "ask": "asked, and not approved"}[d.Action], d.Action)
	if d.Action == "ask" && d.Approved {
		text = "asked, and approved"
	}
	for _, part := range [][2]string{{"; risk class ", d.Class}, {"; ", d.Rule}, {" at ", d.Pos.String()}} {
		if part[1] != "" {
			text += part[0] + part[1]
		}
	}
	return text
}

func (t *term) protocolFindings(findings []*audit.Finding) {
	if len(findings) == 0 {
		return
	}
	t.heading("Protocol findings")
	t.indented(func() {
		for _, f := range findings {
			text := f.Message + " (at " + result.ToMillis(f.At).String()
			if f.Count > 1 {
				text += ", " + words.Count(f.Count, "time") + " in all"
			}
			if f.Fault != "" {
				text += ", by the injected fault " + f.Fault
			}
			t.paragraph([]any{warn.of(f.By.String() + " at fault"), "  ", shorten(f.Server, longestCell), ": "}, text+")")
		}
	})
}
