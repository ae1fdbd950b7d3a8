package config

import (
	"os"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
)

// inherited returns what the program gets from our own environment.
func (s *Server) inherited() []string {
	names := s.host.Inherits
	if s.MinimalEnv {
		names = host.Builtin.Inherits
	}
	if names == nil {
		withholds := s.host.Withholds
		if s.Withholds != nil {
			withholds = s.Withholds
		}
		return slices.DeleteFunc(os.Environ(), func(pair string) bool {
			name, value, _ := strings.Cut(pair, "=")
			return withholds != nil && withholds(name, value)
		})
	}
	var env []string
	if s.host == host.Builtin && !s.MinimalEnv {
		env = proxyVariables()
	}
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// proxyVariables returns those that a program needs to get past a proxy, but
// for one that holds a login.
func proxyVariables() (env []string) {
	for _, upper := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
		for _, name := range []string{upper, strings.ToLower(upper)} {
			if value := os.Getenv(name); value != "" && !strings.Contains(value, "@") {
				env = append(env, name+"="+value)
			}
		}
	}
	return env
}

// lastOfEach keeps the last value of each variable. It never returns nil,
// which to os/exec would mean our whole environment.
func lastOfEach(env []string) []string {
	kept, index := make([]string, 0, len(env)), map[string]int{}
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		if i, ok := index[name]; ok {
			kept[i] = pair
		} else {
			index[name], kept = len(kept), append(kept, pair)
		}
	}
	return kept
}

func readEnvFile(x *Expander, at Text, path string) (env []string) {
	content, err := doc.ReadFile(path)
	if err != nil {
		x.Lack(at.Pos.Errorf("%v", err))
	}
	return parseEnvFile(content)
}

// ReadVariables returns those of a .env file. One that cannot be read has none.
func ReadVariables(path string) map[string]string {
	content, _ := doc.ReadFile(path)
	variables := map[string]string{}
	for _, pair := range parseEnvFile(content) {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	return variables
}

func parseEnvFile(content string) (env []string) {
	for line := range strings.Lines(content) {
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		name = strings.TrimSpace(name)
		if !ok || !IsVariableName(name) {
			continue
		}
		if quoted := strings.TrimSpace(value); quoted != "" && strings.ContainsRune(`"'`, rune(quoted[0])) {
			value, _, _ = strings.Cut(quoted[1:], quoted[:1])
		} else {
			value, _, _ = strings.Cut(value, " #")
			value, _, _ = strings.Cut(value, "\t#")
			value = strings.TrimSpace(value)
		}
		env = append(env, name+"="+value)
	}
	return env
}
