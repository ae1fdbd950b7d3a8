package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/redact"
)

func (k *checker) checkCommittedSecrets(s *Server) {
	report := func(at Text, what string) {
		d := at.Pos.Errorf("%s of %q holds a secret, written in the file", what, s.Name)
		if k.inProject(at.Pos) {
			k.noteKind(CommittedSecret, diag.Error, d.Hintf("refer to a variable, or supply it under credentials in the user's file; if the file was shared, revoke the secret"))
		} else {
			k.note(diag.Info, d.Hintf("a variable is a safer place for it"))
		}
	}
	for _, v := range slices.Concat(s.Env, s.Headers, s.Auth) {
		own := withoutReferences(v.Value.V)
		if v.supplied || onlyReferences(v.Value.V) {
			continue
		}
		if isSecret(k.redactor, v.Name, own) {
			report(v.Value, v.Name)
			k.known = append(k.known, "FOUND_SECRET="+own)
		}
	}
	words := append([]Text{s.Command}, s.Args...)
	argv := make([]string, len(words))
	for i, word := range words {
		argv[i] = withoutReferences(word.V)
	}
	for i, redacted := range k.redactor.With().Argv(argv) {
		if redacted != argv[i] && !strings.HasSuffix(argv[i], "Bearer ") {
			report(words[i], "the command line")
		}
	}
	if own := withoutReferences(s.URL.V); k.redactor.With().URL(own) != own {
		report(s.URL, "the url")
	}
	k.checkSourcesForSecrets(s)
}

// isSecret judges a value that is not empty. A switch or a path under a secret's name is not the secret.
func isSecret(r *redact.Redactor, name, value string) bool {
	if strings.ContainsAny(value[:1], "/.~") {
		name = "path"
	}
	return !isSealed(value) && r.With().Secrets(string(new(doc.Node).With(name, doc.Str(value)).JSON())) != nil
}

// isSealed tells a value that dotenvx or SOPS has encrypted so that it can be committed.
func isSealed(value string) bool {
	return strings.HasPrefix(value, "encrypted:") || strings.HasPrefix(value, "ENC[")
}

var personalPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s=:,;"']|/mnt/[a-z]|file://)(?:/home/|/Users/|/root/|(?i:[a-z]:[\\/]+users[\\/]))|(?:^|[\s="'])([d-zD-Z]:)(?:\\|/[^/])`)
})

func (k *checker) checkPersonalPaths(s *Server) {
	values := append([]Text{s.Command, s.Workdir, s.EnvFile}, s.Args...)
	for _, v := range s.Env {
		values = append(values, v.Value)
	}
	for _, v := range values {
		if k.inProject(v.Pos) {
			k.checkPersonalPath(v, fmt.Sprintf("the server %q", s.Name))
		}
	}
}

func (k *checker) checkPersonalPath(v Text, owner string) {
	found := personalPath().FindStringSubmatch(v.V)
	if found == nil {
		return
	}
	why := "it will not work for others"
	if drive := found[1]; drive != "" {
		why = "others may have no " + drive + "/"
	}
	k.note(diag.Warning, v.Pos.Errorf("%s has a personal path in a project file", owner).Hintf("%s; use a relative path or a variable", why))
}

// checkInheritedSecrets names the secrets that programs get without asking for them.
func (k *checker) checkInheritedSecrets() {
	for _, s := range k.Servers {
		if !s.Command.Set() || s.Image.Set() || !k.policy.Needs(s.Name) {
			continue
		}
		var names []string
		for _, pair := range lastOfEach(append(s.inherited(), s.HostEnv...)) {
			name, value, _ := strings.Cut(pair, "=")
			asked := slices.ContainsFunc(s.Env, func(v Variable) bool {
				return v.Name == name || v.From == name || strings.Contains(v.Value.V, name+"}")
			})
			if value != "" && !asked && isSecret(k.redactor, name, value) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		if names != nil {
			k.noteKind(OfMachine, diag.Warning, s.Pos.Errorf("the server %q would inherit secrets that it does not ask for: %s", s.Name, strings.Join(names, ", ")).
				Hintf("a server in mcpbench.yaml, or imported there, inherits none"))
		}
	}
}

func (c *Config) secretChecker() *checker {
	redactor, _ := redact.New(c.Redact, nil) // the rules were checked as they were read
	k := &checker{Config: *c, redactor: redactor}
	k.findings = nil
	return k
}

// holdsSecret reports whether a server's own entry has one, in a file that is meant to be committed.
func (c *Config) holdsSecret(s *Server) bool {
	k := c.secretChecker()
	k.checkCommittedSecrets(s)
	return slices.ContainsFunc(k.findings, func(f diag.Finding) bool { return f.Kind == CommittedSecret })
}

// CommittedSecrets returns a finding for each secret in a file that is meant to be committed.
func (c *Config) CommittedSecrets() []diag.Finding {
	k := c.secretChecker()
	for _, s := range c.Servers {
		for _, entry := range append([]*Server{s}, s.shadows...) {
			k.checkCommittedSecrets(entry)
		}
	}
	k.checkFilesForSecrets()
	return slices.DeleteFunc(k.safeFindings(k.redactor.With(k.known...)), func(f diag.Finding) bool { return f.Severity != diag.Error })
}
