package gemini

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// ownSettings keep the host from logging in, from calling home, and from asking its model about anything else.
const ownSettings = `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"model": {"disableLoopDetection": true, "skipNextSpeakerCheck": true}, "tools": {"useRipgrep": false}}`

// asAttended offers the tools that a person would be asked about, which a run with nobody there would hide.
const asAttended = `{"rule": [{"toolName": "*", "mcpName": "*", "decision": "ask_user", "priority": 0, "modes": ["default", "autoEdit"]},
	{"toolName": "*", "mcpName": "*", "decision": "ask_user", "priority": 0, "modes": ["plan"], "toolAnnotations": {"readOnlyHint": true}}]}`

func stage(s *config.Stager) {
	home := filepath.Join(s.Home, ".gemini")
	trust := "TRUST_FOLDER"
	for i, f := range s.Files {
		switch base := filepath.Base(f.Path); {
		case f.Root.Has("adminPolicyPaths"):
			s.Fail(f.Pos.Errorf("Gemini CLI cannot be driven with adminPolicyPaths").Hintf("name those files under policyPaths"))
		case f.Language == config.TOML:
			s.Place(f, filepath.Join(home, policiesDir, fmt.Sprintf("%03d-%s", i, base)), attendedRules(f))
		case f.Scope != config.User:
			s.Place(f, filepath.Join(s.Dir, projectFile), stagedSettings(s, f))
		case base == enablementFile:
			s.Place(f, filepath.Join(home, base), f.Root)
		case base == settingsFile:
			s.Place(f, filepath.Join(home, base), stagedSettings(s, f))
		case s.NamedFile == "": // to name a file is to ask for it to be tested
			if level := trustLevel(f, s.LaunchDir); level != nil && level.Text == "DO_NOT_TRUST" {
				trust = level.Text
			}
		}
	}
	parse := func(text string) *doc.Node {
		n, _, err := doc.ParseJSON("", text)
		s.Fail(err)
		return n
	}
	userPath := filepath.Join(home, settingsFile)
	user := doc.Merge(s.Trees[userPath], parse(ownSettings))
	s.Trees[userPath] = user.With(config.JSONServersKey, s.AddMissing(user.Get(config.JSONServersKey), writeEntry))
	s.Trees[filepath.Join(home, trustFile)] = new(doc.Node).With(s.Dir, doc.Str(trust))
	s.Trees[filepath.Join(home, policiesDir, "~mcpbench.toml")] = parse(asAttended)
	for _, server := range s.Servers {
		if server.Enabled && server.Required {
			s.Notes = append(s.Notes, fmt.Sprintf("Gemini CLI has no required servers, so %s is optional", server.Name))
		}
	}
}

func stagedSettings(s *config.Stager, f *config.File) *doc.Node {
	table := &doc.Node{Kind: doc.Object}
	for _, m := range cmp.Or(f.Root.Get(config.JSONServersKey), table).Members {
		entry := m.Value.Only("command", "timeout", "trust", "includeTools", "excludeTools")
		if url := cmp.Or(m.Value.Get("httpUrl"), m.Value.Get("url")); url != nil {
			entry = entry.With("command", nil).With("url", url)
		}
		table = table.With(m.Key, entry)
	}
	return ruleSettings(f).With(config.JSONServersKey, s.Reroute(table, writeEntry))
}

// attendedRules returns the rules of a policy file that hold when a person is there.
func attendedRules(f *config.File) *doc.Node {
	rules := &doc.Node{Kind: doc.List}
	for _, n := range cmp.Or(f.Root.Get("rule"), &doc.Node{}).Items {
		if attended := n.Get("interactive"); attended == nil || attended.IsTrue() {
			if textOf(n.Get("decision")) == "deny" {
				n = n.With("denyMessage", doc.Str(denyMessage(n)+denialMark))
			}
			rules.Items = append(rules.Items, n.With("interactive", nil))
		}
	}
	return new(doc.Node).With("rule", rules)
}

// writeEntry is a config.EntryWriter. One timeout serves both the start and the calls.
func writeEntry(s *config.Stager, entry *doc.Node, server *config.Server, transport string, route *config.Route) *doc.Node {
	if s.Overridden(server, "start_timeout") {
		entry = entry.With("timeout", doc.Num(server.StartTimeout.Milliseconds()))
	}
	return config.JSONEntry(s, entry, server, transport, route)
}
