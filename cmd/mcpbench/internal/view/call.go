package view

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/inspect"
	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// Call draws one call with what surrounds it. Unless whole is set, long
// payloads are cut, and it says so.
func Call(w io.Writer, in *inspect.Details, whole bool) error {
	t := newScreen(w)
	id := words.CallID(in.ID)
	t.Line(term.Accent.Of(id), "  ", term.Bold.Of(in.Name()), "  ", callOutcome(in.Outcome), " after ", result.ToMillis(in.Latency()))
	t.Indented(func() {
		t.field("reason", words.Shorten(in.Reason, longestPayload))
		t.field("time", in.Time.Format(time.DateTime))
		t.field("session", sessionSummary(in.InSession))
		t.field("server", strings.TrimSpace(in.Server+" "+in.ServerVersion))
		if c := in.Connection; c != nil {
			t.field("command", words.Command(c.Command))
			t.field("folder", c.Dir)
			t.field("url", c.URL)
			t.field("status", exitText(c, in.InSession))
		}
		t.field("decision", decisionText(in.Decision))
		t.field("fault", in.Fault)
	})
	block := func(title, note, text string, keepEnd bool) {
		if text != "" {
			t.Heading(title, term.Dim.Of(note))
			t.Indented(func() { t.payload(text, whole, keepEnd) })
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
		t.Line()
		t.Line(term.Dim.Of("Send it again with: mcpbench retry " + id))
	}
	return t.Flush()
}

const longestPayload = 4000

func (t screen) payload(text string, whole, keepEnd bool) {
	left := len(text) - longestPayload
	note := term.Dim.Sprintf("… %s more; --all or --json shows everything", humanize.Bytes(uint64(max(left, 0))))
	switch {
	case whole || left <= 0:
		t.Paragraph(nil, text)
	case keepEnd:
		t.Line(note)
		t.Paragraph(nil, strings.ToValidUTF8(text[left:], ""))
	default:
		t.Paragraph(nil, strings.ToValidUTF8(text[:longestPayload], ""))
		t.Line(note)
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
	text := words.SessionID(s.ID) + " (" + strings.TrimSpace(string(s.Origin)+" "+s.Name) + ")"
	if s.Incomplete != "" {
		text += ", " + sessionStatus(s).Text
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

func (t screen) protocolFindings(findings []*audit.Breach) {
	if len(findings) == 0 {
		return
	}
	t.Heading("Protocol findings")
	t.Indented(func() {
		for _, f := range findings {
			text := f.Message + " (at " + result.ToMillis(f.At).String()
			if f.Count > 1 {
				text += ", " + words.Count(f.Count, "time") + " in all"
			}
			if f.Fault != "" {
				text += ", by the injected fault " + f.Fault
			}
			t.Paragraph([]any{term.Warn.Of(f.By.String() + " at fault"), "  ", words.Shorten(f.Server, longestCell), ": "}, text+")")
		}
	})
}
