package lock

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// A Change is one way in which the project differs from its lock.
type Change struct {
	// Setup and Host name the setup that has changed.
	Setup string `json:"setup"`
	Host  string `json:"host"`
	// Kind is "file", "secret", "server", "reach", "timeout", "rule", "tool", "prompt" or "resource".
	Kind string `json:"kind"`
	// Harmless marks a change that only makes the setup stricter.
	Harmless bool   `json:"harmless"`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
	// Unlisted names the server, if the change is that it could not be listed.
	Unlisted string `json:"-"`
	// Pos is the place of the change or, for what has gone, the nearest that is left.
	diag.Pos
}

// Secret is the kind of change that writing the lock does not settle.
const Secret = "secret"

// Of reports whether the change is in a setup.
func (c Change) Of(s *Setup) bool { return s != nil && c.Setup == s.File && c.Host == s.Host.Name }

// Failing returns the changes that are not harmless.
func Failing(changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Harmless })
}

const acceptHint = "if this is meant, run mcpbench lock and commit the lock"

// A comparison gathers the changes of one setup.
type comparison struct {
	lock        *Lock
	locked, now *Setup
	changes     []Change
}

func (c *comparison) add(kind string, harmless bool, pos diag.Pos, format string, args ...any) *Change {
	pos.Source = "" // the line is where a secret would be
	s := cmp.Or(c.now, c.locked)
	change := Change{Setup: s.File, Host: s.Host.Name, Kind: kind, Harmless: harmless, Message: fmt.Sprintf(format, args...), Pos: pos}
	if !harmless {
		change.Hint = acceptHint
	}
	c.changes = append(c.changes, change)
	return &c.changes[len(c.changes)-1]
}

// Compare returns how a survey differs from the lock, and the secrets that the
// project's files hold.
func (l *Lock) Compare(survey *Lock) []Change {
	changes := []Change{}
	for _, now := range survey.Setups {
		c := comparison{lock: l, locked: l.setup(now), now: now}
		c.setup()
		changes = append(changes, c.changes...)
	}
	for _, locked := range l.Setups {
		if survey.setup(locked) == nil {
			c := comparison{lock: l, locked: locked}
			c.add("file", false, locked.pos, "%s is gone, and with it %s's %s", locked.File, locked.Host.Title, contents(locked))
			changes = append(changes, c.changes...)
		}
	}
	return append(append(changes, l.unreadChanges(survey)...), survey.secretsBelow...)
}

func contents(s *Setup) string {
	var names []string
	for _, server := range s.Servers {
		names = append(names, server.Name)
	}
	if names == nil {
		return "rules"
	}
	return words.Count(len(names), "server") + ": " + strings.Join(names, ", ")
}

func (c *comparison) setup() {
	if c.now.err != nil {
		d := c.now.failure()
		c.add("file", false, d.Pos, "%s cannot be loaded: %s", d.Pos.File, redact.Error(errors.New(d.Message))).Hint = d.Hint
		return
	}
	c.secrets()
	if c.locked == nil {
		c.add("file", c.now.onlyRestricts(), c.now.pos, "%s is new, and gives %s %s", c.now.File, c.now.Host.Title, contents(c.now))
		c.locked = &Setup{}
	}
	for _, now := range c.now.Servers {
		c.server(c.locked.Server(now.Name), now)
	}
	for _, was := range c.locked.Servers {
		if c.now.Server(was.Name) == nil {
			c.add("server", was.Off, c.now.pos, "%s is gone from %s", was.Name, c.now.File)
		}
	}
	if c.locked.Host != nil {
		c.rules()
	}
}

// failure says where a setup could not be loaded, which may be another file than its own.
func (s *Setup) failure() diag.Diagnostic {
	d := *cmp.Or(diag.First(s.err), s.pos.Errorf("%v", s.err))
	d.Pos = cmp.Or(d.Pos, s.pos)
	return d
}

func (c *comparison) secrets() {
	for _, f := range c.now.config.CommittedSecrets() {
		c.add(Secret, false, f.Pos, "%s", f.Message).Hint = f.Hint
	}
}

// onlyRestricts reports whether a setup is no looser than having none.
func (s *Setup) onlyRestricts() bool {
	runs := func(p *Profile) bool {
		return slices.ContainsFunc(p.Decisions, func(d Decision) bool { return d.Action == policy.Auto })
	}
	return len(s.Servers)+len(s.Redact)+len(s.Cuts) == 0 && !slices.ContainsFunc(s.Profiles, runs) &&
		!slices.ContainsFunc(s.Settings, func(setting config.Setting) bool { return !setting.Restricts })
}

func (c *comparison) server(was, now *Server) {
	declared := c.now.config.Server(now.Name)
	reason, offAt := declared.Off()
	switch {
	case was == nil && now.Off:
		c.add("server", !declared.Skipped, cmp.Or(offAt, now.pos), "%s is a new server that is off: %s", now.Name, reason)
		return
	case was == nil:
		c.add("server", false, now.pos, "%s is a new server, %s%s", now.Name, reachText(now.Reach), c.summary(now))
		return
	case now.Off && !was.Off:
		c.add("server", false, cmp.Or(offAt, now.pos), "%s would not start: %s", now.Name, reason)
		return
	case was.Off && !now.Off:
		c.add("server", false, now.pos, "%s was off and is now on%s", now.Name, c.summary(now))
	}
	c.reach(was, now)
	if was.Required != now.Required {
		consequence := map[bool]string{true: "is now required, so nothing starts without it", false: "is no longer required"}
		c.add("rule", false, declared.SettingAt("required"), "%s %s", now.Name, consequence[now.Required])
	}
	c.timeouts(declared, was, now)
	if !was.Off {
		c.tools(was, now)
		c.others(was, now)
	}
}

func reachText(reach []config.Value) string {
	var parts []string
	for _, key := range []string{"url", "image", "command", "args", "replay", "fake"} {
		if v := valueAt(reach, key); v.Key != "" {
			parts = append(parts, v.Text)
		}
	}
	if parts == nil {
		return "which the user or the organisation declares"
	}
	return "`" + strings.Join(parts, " ") + "`"
}

func valueAt(reach []config.Value, key string) config.Value {
	if i := slices.IndexFunc(reach, func(v config.Value) bool { return v.Key == key }); i >= 0 {
		return reach[i]
	}
	return config.Value{}
}

func (c *comparison) reach(was, now *Server) {
	var keys, parts []string
	for _, v := range slices.Concat(now.Reach, was.Reach) {
		keys = append(keys, v.Key)
	}
	var pos diag.Pos
	for _, key := range ordered.Distinct(keys) {
		before, after := valueAt(was.Reach, key), valueAt(now.Reach, key)
		switch {
		case before.Key == after.Key && before.Text == after.Text:
			continue
		case after.Key == "":
			parts = append(parts, fmt.Sprintf("it loses its %s", key))
		case strings.HasPrefix(after.Text, "sha256:") && before.Key != "":
			parts = append(parts, fmt.Sprintf("its %s has another value", key))
		case strings.HasPrefix(after.Text, "sha256:"):
			parts = append(parts, "it gains the "+key)
		case before.Key == "":
			parts = append(parts, fmt.Sprintf("it gains the %s `%s`", key, after.Text))
		default:
			parts = append(parts, fmt.Sprintf("%s `%s` in place of `%s`", key, after.Text, before.Text))
		}
		pos = cmp.Or(pos, after.Pos)
	}
	if parts == nil {
		return
	}
	change := c.add("reach", now.Off, cmp.Or(pos, now.pos), "%s is reached differently: %s", now.Name, strings.Join(parts, "; "))
	if slices.Contains(strings.Fields(valueAt(now.Reach, "args").Text), wrapper.Marker) {
		change.Hint = "it is wrapped for recording: run mcpbench unwrap, and commit the file"
	}
}

// timeouts fails a limit on calls if a busy one, or a silent one, may take longer than before.
func (c *comparison) timeouts(declared *config.Server, was, now *Server) {
	const format = "%s gives %s %s %s, and gave it %s"
	if was.StartTimeout != now.StartTimeout {
		c.add("timeout", now.StartTimeout < was.StartTimeout, declared.SettingAt("start_timeout"), format,
			c.now.Host.Title, now.Name, words.Duration(now.StartTimeout), "to start", words.Duration(was.StartTimeout))
	}
	if was.CallTimeout == now.CallTimeout && was.IdleTimeout == now.IdleTimeout {
		return
	}
	silent := func(s *Server) time.Duration { return cmp.Or(s.IdleTimeout, s.CallTimeout) }
	text := func(s *Server) string {
		switch {
		case s.IdleTimeout == 0:
			return words.Duration(s.CallTimeout)
		case s.CallTimeout == c.now.Host.CallTimeout:
			return words.Duration(s.IdleTimeout) + " of silence"
		}
		return words.Duration(s.CallTimeout) + ", or " + words.Duration(s.IdleTimeout) + " of silence,"
	}
	key := "call_timeout"
	if was.CallTimeout == now.CallTimeout {
		key = "idle_timeout"
	}
	c.add("timeout", now.CallTimeout <= was.CallTimeout && silent(now) <= silent(was), declared.SettingAt(key), format,
		c.now.Host.Title, now.Name, text(now), "for a call", strings.TrimSuffix(text(was), ","))
}
