package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// accountedKeys are those of a host's entry that show in Written, in a timeout or
// in a decision, or that only label it.
var accountedKeys = strings.Fields(`type transport_type command args cwd env env_vars envFile url
	headers http_headers env_http_headers bearer_token bearer_token_env_var enabled required
	timeout start_timeout_sec startup_timeout_sec startup_timeout_ms call_timeout_sec tool_timeout_sec restart_backoff_sec
	tools enabled_tools disabled_tools default_tools_approval_mode exposure description version gallery
	httpUrl serverUrl environment disabled trust includeTools excludeTools disabledTools autoApprove alwaysAllow`)

var inputReference = regexp.MustCompile(`\$\{input:([^}]+)\}`)

// WrittenWhole is Written, by the project's own rules of redaction, with a digest of each other
// key that a host's entry has, and of each input that it refers to. The host may act on a key
// that mcpbench does not imitate, such as a command that makes headers. Locked is what this
// gave before, if that is known.
func (c *Config) WrittenWhole(s *Server, locked []Value) []Value {
	r := c.projectRedactor()
	own := *s
	own.Env = slices.DeleteFunc(slices.Clone(s.Env), func(v Variable) bool { return v.Limit })
	values := own.written(r)
	i := slices.IndexFunc(c.Files, func(f *File) bool { return f.Pos.File == s.Pos.File && f.Host != host.Builtin.Name })
	if i < 0 {
		return values
	}
	add := func(key string, n *doc.Node) {
		text := redact.Anonymous(string(r.JSON(new(doc.Node).With(key, n).JSON())))
		values = append(values, Value{Key: key, Text: Digest(canon.JSON(text, canon.Ignore{})), Pos: n.Pos})
	}
	for _, v := range s.committedValues(locked) {
		add(v.Key, &doc.Node{Kind: doc.String, Text: strings.ReplaceAll(v.Text, "\r\n", "\n"), Pos: v.Pos})
	}
	root := c.Files[i].Root
	entry := cmp.Or(entryOf(root, s), new(doc.Node))
	for _, m := range entry.Members {
		if !slices.Contains(accountedKeys, m.Key) {
			add("setting "+m.Key, m.Value)
		}
	}
	referred := inputReference.FindAllStringSubmatch(string(entry.JSON()), -1)
	for _, input := range cmp.Or(root.Get("inputs"), new(doc.Node)).Items {
		id := cmp.Or(input.Get("id"), new(doc.Node)).Text
		if slices.ContainsFunc(referred, func(match []string) bool { return match[1] == id }) {
			add("input "+id, input.With("description", nil))
		}
	}
	if sandbox := root.Get("sandbox"); sandbox != nil && entry.Get("sandboxEnabled").IsTrue() {
		add("sandbox of its file", sandbox)
	}
	slices.SortStableFunc(values, func(a, b Value) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(values, func(a, b Value) bool { return a.Key == b.Key })
}

// entryOf finds a server's entry in a file, or returns nil.
func entryOf(n *doc.Node, s *Server) *doc.Node {
	for _, m := range cmp.Or(n, new(doc.Node)).Members {
		if m.Key == s.Name && m.Pos.Line == s.Pos.Line && m.Value.Has("command", "url", "httpUrl", "serverUrl") {
			return m.Value
		}
		if entry := entryOf(m.Value, s); entry != nil {
			return entry
		}
	}
	return nil
}
