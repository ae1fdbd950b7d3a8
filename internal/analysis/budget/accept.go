package budget

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// maxAPIName is the longest name that both vendors' APIs took as of 2026-09.
// Anthropic's later documents say 128.
const maxAPIName = 64

// Accept reports what the host, or the model APIs, would refuse or alter among
// the exposed tools. With no APIs given it takes the host's own or, for a host
// that calls any, Anthropic's and OpenAI's.
func Accept(h *host.Host, catalogs []*trace.Catalog, apis ...API) []diag.Finding {
	severity := diag.Error
	switch {
	case len(apis) > 0:
	case h.Model.API != "":
		apis = []API{API(h.Model.API)}
	default:
		apis, severity = []API{Anthropic, OpenAI}, diag.Warning
	}
	var found []diag.Finding
	cutter := hostForCuts(h)
	cut := func(m host.Model, subject, what, text string) {
		if m.Cut(text) != text {
			found = append(found, diag.Finding{
				Severity: diag.Warning, Kind: CutText, Subject: subject, Target: cutter.Name,
				Message: fmt.Sprintf("%s cuts %s of %d characters at %d", cutter.Name, what, utf8.RuneCountInString(text), m.MaxDescription),
			})
		}
	}
	for server, t := range exposed(catalogs) {
		subject := trace.ToolName(server, t.Name)
		found = append(found, checkName(h, server, t.Name)...)
		found = append(found, checkSchema(subject, t.Get("inputSchema"), h.Model, apis, severity)...)
		if t.Sent == "" && h.Model.DropsForSchema(t) {
			found = append(found, diag.Finding{
				Severity: diag.Error, Kind: Dropped, Subject: subject, Target: h.Name, Fatal: true, Message: h.Name + " drops this tool for its input schema",
			})
		}
		cut(cutter.Model.For(server, t), subject, "this description", cutter.Model.Description(t))
	}
	for _, c := range catalogs {
		if exposesAny(c) {
			cut(cutter.Model, "mcp."+c.Server, "these instructions", c.Instructions)
		}
	}
	return append(found, collisions(h, catalogs)...)
}

// hostForCuts returns the host whose cuts and caps to warn of. The plain
// rendering has none, so there they are the reference host's.
func hostForCuts(h *host.Host) *host.Host {
	if h.Model.MaxDescription+h.Model.ResultTokens+h.Model.ResultBytes == 0 && h.Model.Rewrite == nil {
		return hosts.Reference
	}
	return h
}

func checkName(h *host.Host, server, tool string) []diag.Finding {
	var found []diag.Finding
	add := func(severity, format string, args ...any) {
		found = append(found, diag.Finding{
			Severity: severity, Kind: BadName, Subject: trace.ToolName(server, tool), Target: h.Name, Message: fmt.Sprintf(format, args...),
		})
	}
	rewrite := h.Model.Rewrites()
	name, kept := h.Model.ToolName(server, tool)
	switch length := utf8.RuneCountInString(name); {
	case tool == "":
		add(diag.Error, "a tool has no name")
	case !kept:
		add(diag.Error, "%s drops this tool: with the prefix its name has %d characters, and the limit is %d", h.Name, length, rewrite.MaxName)
		found[0].Kind, found[0].Fatal = Dropped, true
	case rewrite.DistinctName != nil:
		if full := utf8.RuneCountInString(h.Model.FullName(server, tool)); full > length {
			add(diag.Warning, "%s shortens the name, from %d characters, to %s", h.Name, full, name)
		}
	case length > maxAPIName:
		add(diag.Warning, "the name %s is too long: it has %d characters, and model APIs take %d (128 in Anthropic's later documents)", name, length, maxAPIName)
	}
	own := name
	if rewrite.UnsafeSeparator {
		own = server + tool
	}
	if i := strings.IndexFunc(own, func(r rune) bool { return !host.IsNameRune(r) }); i >= 0 && h.Model.API != host.Gemini { // which takes . and : too
		r, _ := utf8.DecodeRuneInString(own[i:])
		add(diag.Warning, "the name %s holds %q, and model APIs take only letters, digits, _ and -", name, r)
	}
	return found
}

func collisions(h *host.Host, catalogs []*trace.Catalog) []diag.Finding {
	var found []diag.Finding
	owners := map[string]string{}
	for server, t := range exposed(catalogs) {
		name, kept := h.Model.ToolName(server, t.Name)
		subject, key := trace.ToolName(server, t.Name), name
		if h.Model.Rewrites().IgnoresCase {
			key = strings.ToLower(name)
		}
		owner, taken := owners[key]
		if !kept || !taken {
			owners[key] = subject
			continue
		}
		f := diag.Finding{
			Severity: diag.Error, Kind: Collision, Subject: subject, Target: h.Name,
			Message: fmt.Sprintf("collides with %s: both are named %s", owner, name),
		}
		if distinct, ok := h.Model.DistinctName(server, t.Name); ok {
			f.Severity, f.Message = diag.Warning, fmt.Sprintf("%s, so %s calls this one %s", f.Message, h.Name, distinct)
		}
		found = append(found, f)
	}
	return found
}
