package scaffold

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// An Entry is a server as a command line gives it, to be written into a file.
type Entry struct {
	// Command starts in the working folder. It may serve URL.
	Command []string
	URL     string
	// Env holds NAME=value, or NAME for one of our own variables, and Headers "Name: value".
	Env, Headers []string
	Redactor     *redact.Redactor

	// Secrets gets, as NAME=value, each secret that was in no variable, under the one that the file names for it.
	Secrets []string
}

// node returns the entry for a file in dir. It holds no secret, and names what is in the project from there.
func (e *Entry) node(server, dir string) *doc.Node {
	e.Secrets = nil
	var n, env, headers *doc.Node
	if len(e.Command) > 0 {
		root, argv := project.RootOr(""), e.Redactor.Argv(e.Command)
		for i, word := range e.Command {
			argv[i] = e.written(server, word, argv[i])
			_, inProject := project.Within(root, argv[i])
			switch isPath := filepath.Base(argv[i]) != argv[i]; {
			case i == 0 && isPath && (inProject || !filepath.IsAbs(argv[i])) && !strings.HasPrefix(argv[i], "${"):
				argv[i] = project.Relative(dir, argv[i])
				if !strings.HasPrefix(argv[i], "../") {
					argv[i] = "./" + argv[i]
				}
			default:
				argv[i] = portable(argv[i])
			}
		}
		n = mapping("command", argv[0], "args", argv[1:])
		if workdir := project.Relative(dir, "."); workdir != "." {
			n = n.With("workdir", doc.Str(workdir))
		}
	}
	for _, pair := range e.Env {
		name, value, given := strings.Cut(pair, "=")
		_, shown, _ := strings.Cut(e.Redactor.Argv([]string{pair})[0], "=")
		own, isSet := os.LookupEnv(name)
		switch {
		case !given, shown != value && value == own:
			value = "${" + name + "}"
		case !isSet && slices.Equal(redact.Placeholders(shown), []string{shown}) && e.holder(value) == "":
			e.Secrets, value = append(e.Secrets, pair), "${"+name+"}"
		default:
			value = portable(e.written(server, value, shown))
		}
		env = env.With(name, doc.Str(value))
	}
	for _, header := range e.Headers {
		name, value, _ := strings.Cut(header, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		headers = headers.With(name, doc.Str(e.written(server, value, e.Redactor.Header(http.Header{name: {value}}).Get(name))))
	}
	if e.URL != "" {
		n = n.With("url", doc.Str(e.written(server, e.URL, e.Redactor.URL(e.URL))))
	}
	return n.With("env", env).With("headers", headers)
}

// portable gives a path in the project, alone or as the value of a flag, from the
// working folder, since the project lies elsewhere on the next machine.
func portable(word string) string {
	if flag, value, ok := strings.Cut(word, "="); ok && strings.HasPrefix(flag, "-") {
		return flag + "=" + portable(value)
	}
	if _, inProject := project.Within(project.RootOr(""), word); inProject && filepath.IsAbs(word) && len(filepath.SplitList(word)) == 1 {
		return project.Relative(".", word)
	}
	return word
}

// written returns a text as a file holds it, given how it reads redacted: with a variable for each secret.
func (e *Entry) written(server, text, redacted string) string {
	placeholders := redact.Placeholders(redacted)
	pattern := regexp.QuoteMeta(redacted)
	for _, placeholder := range placeholders {
		pattern = strings.Replace(pattern, regexp.QuoteMeta(placeholder), "(.*)", 1)
	}
	secrets := regexp.MustCompile("(?s)^" + strings.ToValidUTF8(pattern, ".") + "$").FindStringSubmatch(text)
	if secrets == nil { // redaction has changed more than the secrets
		return e.variableFor(server, text)
	}
	return withVariables(redacted, func(i int, _ string) string { return e.variableFor(server, secrets[i+1]) })
}

// withVariables returns a redacted text as a file holds it, with what variable gives for each placeholder.
func withVariables(redacted string, variable func(i int, placeholder string) string) string {
	// What looks like a variable was meant as it is, but for those that only mcpbench fills in.
	out := regexp.MustCompile(`\$\{[^}]*\}`).ReplaceAllStringFunc(redacted, func(reference string) string {
		if config.WorkspaceReference.MatchString(reference) {
			return reference
		}
		return "${$}" + reference[1:]
	})
	for i, placeholder := range redact.Placeholders(redacted) {
		out = strings.Replace(out, placeholder, variable(i, placeholder), 1)
	}
	return out
}

// variableOf returns a reference to the variable that a stored placeholder names, or else to one named after its digits.
func variableOf(_ int, placeholder string) string {
	if parts := strings.Split(placeholder, "."); len(parts) == 3 && parts[1] != "number" && parts[1] != "escaped" {
		return "${" + strings.TrimPrefix(parts[1], "escaped_") + "}"
	}
	return "${SECRET_" + redact.DigestOf(placeholder) + "}"
}

// variableFor returns a reference to the variable that holds a secret, or that is to.
func (e *Entry) variableFor(server, secret string) string {
	if scheme, token, ok := strings.Cut(secret, " "); ok && among("bearer basic token", strings.ToLower(scheme)) {
		return scheme + " " + e.variableFor(server, token)
	}
	if name := e.holder(secret); name != "" {
		return "${" + name + "}"
	}
	stem := strings.TrimLeft(strings.ToUpper(strings.ReplaceAll(PlainName(server), "-", "_")), "0123456789_")
	name := cmp.Or(stem, "SERVER") + "_SECRET"
	if len(e.Secrets) > 0 {
		name = fmt.Sprint(name, "_", len(e.Secrets)+1)
	}
	e.Secrets = append(e.Secrets, name+"="+secret)
	return "${" + name + "}"
}

// holder returns the name of a variable that has a secret, or "".
func (e *Entry) holder(secret string) string {
	for _, pair := range slices.Concat(slices.Sorted(slices.Values(os.Environ())), e.Secrets) {
		if name, value, _ := strings.Cut(pair, "="); value == secret && config.IsVariableName(name) {
			return name
		}
	}
	return ""
}

// ServerName returns a name for a configuration, from the one that a server reports.
func ServerName(reported string) string { return plainNames([]string{reported})[reported] }
