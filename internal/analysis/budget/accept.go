package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Finding is something that a host or a model API would refuse or alter.
type Finding struct {
	// Severity is "error" where the setup's own host is sure to lose a tool,
	// and otherwise "warning".
	Severity string `json:"severity"`
	Kind     Kind   `json:"kind"`
	// Subject is a tool as mcp.<server>.<tool>, a server as mcp.<server>, or a pattern.
	Subject string `json:"subject"`
	// Target is the host or model API that objects, if only some do.
	Target string `json:"target,omitempty"`
	// Pointer is a JSON pointer into the tool's definition.
	Pointer string `json:"pointer,omitempty"`
	Message string `json:"message"`
}

func (f Finding) String() string {
	if f.Pointer != "" {
		return fmt.Sprintf("%s at %s: %s", f.Subject, f.Pointer, f.Message)
	}
	return f.Subject + ": " + f.Message
}

// Lowers reports whether the finding is a loss that makes a count lower, and
// so must fail any gate.
func (f Finding) Lowers() bool {
	return f.Kind == EmptySchema || f.Kind == Dropped || f.Kind == NoTools || f.Kind == Unmatched && f.Severity == diag.Error
}

// Kind classes a finding.
type Kind string

// The kinds of finding.
const (
	BadName       Kind = "name"
	Dropped       Kind = "dropped"
	Collision     Kind = "collision"
	EmptySchema   Kind = "empty_schema"
	RefusedSchema Kind = "schema"
	CutText       Kind = "cut"
	UnstableOrder Kind = "order"
	StaleList     Kind = "stale_list"
	Unmatched     Kind = "unmatched"
	NoTools       Kind = "no_tools"
)

// maxAPIName is the longest name that both vendors' APIs took as of 2026-09.
// Anthropic's later documents say 128.
const maxAPIName = 64

// Accept reports what the host, or the model APIs, would refuse or alter among
// the exposed tools. With no APIs given it takes the host's own or, for a host
// that calls any, Anthropic's and OpenAI's.
func Accept(h *host.Host, catalogs []*trace.Catalog, apis ...API) []Finding {
	severity := diag.Error
	switch {
	case len(apis) > 0:
	case h.Model.API != "":
		apis = []API{API(h.Model.API)}
	default:
		apis, severity = []API{Anthropic, OpenAI}, diag.Warning
	}
	var found []Finding
	cutter := reference(h)
	cut := func(m host.Model, subject, what, text string) {
		if m.Cut(text) != text {
			found = append(found, Finding{diag.Warning, CutText, subject, cutter.Name, "", fmt.Sprintf(
				"%s cuts %s of %d characters at %d", cutter.Name, what, utf8.RuneCountInString(text), m.MaxDescription)})
		}
	}
	for server, t := range exposed(catalogs) {
		subject := trace.ToolName(server, t.Name)
		found = append(found, checkName(h, server, t.Name)...)
		found = append(found, checkSchema(subject, t.Get("inputSchema"), apis, severity)...)
		cut(cutter.Model.For(t.Get("_meta")), subject, "this description", t.Get("description").Str)
	}
	for _, c := range catalogs {
		if exposesAny(c) {
			cut(cutter.Model, "mcp."+c.Server, "these instructions", c.Instructions)
		}
	}
	return append(found, collisions(h, catalogs)...)
}

// reference returns the host whose cuts and caps to warn of. The plain
// rendering has none, so there they are Claude Code's.
func reference(h *host.Host) *host.Host {
	if h.Model == (host.Model{}) {
		return hosts.Named("claude")
	}
	return h
}

func checkName(h *host.Host, server, tool string) []Finding {
	var found []Finding
	add := func(severity, format string, args ...any) {
		found = append(found, Finding{severity, BadName, trace.ToolName(server, tool), h.Name, "", fmt.Sprintf(format, args...)})
	}
	name, kept := h.Model.ToolName(server, tool)
	switch length := utf8.RuneCountInString(name); {
	case tool == "":
		add(diag.Error, "a tool has no name")
	case !kept:
		add(diag.Error, "%s drops this tool: with the prefix its name has %d characters, and the limit is %d", h.Name, length, host.MaxName)
		found[0].Kind = Dropped
	case h.Model.Naming == host.Hashed:
		if full := len("mcp____") + utf8.RuneCountInString(server+tool); full > length {
			add(diag.Warning, "%s shortens the name, from %d characters, to %s", h.Name, full, name)
		}
	case length > maxAPIName:
		add(diag.Warning, "the name %s is too long: it has %d characters, and model APIs take %d (128 in Anthropic's later documents)", name, length, maxAPIName)
	}
	own := name
	if h.Model.Naming == host.Dotted {
		own = server + tool // the dots between them are the host's affair
	}
	if i := strings.IndexFunc(own, func(r rune) bool { return !nameRune(r) }); i >= 0 {
		r, _ := utf8.DecodeRuneInString(own[i:])
		add(diag.Warning, "the name %s holds %q, and model APIs take only letters, digits, _ and -", name, r)
	}
	return found
}

func nameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

func collisions(h *host.Host, catalogs []*trace.Catalog) []Finding {
	var found []Finding
	owners := map[string]string{}
	for server, t := range exposed(catalogs) {
		name, kept := h.Model.ToolName(server, t.Name)
		subject, key := trace.ToolName(server, t.Name), name
		if h.Model.Naming == host.Dotted {
			key = strings.ToLower(name) // it looks tools up without regard to case
		}
		owner, taken := owners[key]
		if !kept || !taken {
			owners[key] = subject
			continue
		}
		f := Finding{diag.Error, Collision, subject, h.Name, "", fmt.Sprintf("collides with %s: both are named %s", owner, name)}
		if distinct, ok := h.Model.DistinctName(server, t.Name); ok {
			f.Severity, f.Message = diag.Warning, fmt.Sprintf("%s, so %s calls this one %s", f.Message, h.Name, distinct)
		}
		found = append(found, f)
	}
	return found
}

// tidy puts errors first and drops the findings that several setups share.
func tidy(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Subject, b.Subject))
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		key := f.String()
		defer func() { seen[key] = true }()
		return seen[key]
	})
}
