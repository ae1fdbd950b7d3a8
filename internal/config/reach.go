package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// Text is a string with its place in a file.
type Text = doc.At[string]

// A Reach is how a live server is reached, with nothing expanded yet: by a URL,
// an Image or a Command, of which the first that is Set counts.
type Reach struct {
	Command, Workdir, URL, Image, EnvFile Text
	Args                                  []Text
	Env, Headers                          []Variable
	// Auth holds the keys of auth that are set.
	Auth []Variable
	// HostEnv holds NAME=value for what the host gives every program.
	HostEnv []string
	// HostEnvFile, if set, is the .env file from which the host takes some of those.
	HostEnvFile string
	// Withholds, if set, takes the place of the host's.
	Withholds func(name, value string) bool
	// MinimalEnv lets the program inherit only the basic variables, whatever the host.
	MinimalEnv bool
	// ExpandsTilde makes a ~ that starts the command, an argument or the folder stand for the home.
	ExpandsTilde bool
	// BaseDir is the base of relative paths, and the default folder of the program.
	BaseDir string
	// Resolve, if set, fills in the references in all of the above.
	Resolve Resolver
	// ListedAt, if set, is a list that allows servers by their command or URL, as they are written.
	ListedAt diag.Pos
	// Refusal, if set, is why the server can never start.
	Refusal *diag.Diagnostic

	// ownFormat marks an entry in mcpbench's own format, where a path may start
	// with ~/, and a command's path starts at BaseDir and not at Workdir.
	ownFormat bool
	// loginArgs name a remote server to the login command, if anything can.
	loginArgs []string
}

// A Variable is an environment variable or a header.
type Variable struct {
	Name  string
	Value Text
	// From, if set, names the variable of our own environment whose value
	// follows Value. If that is unset or blank, an Optional variable is left
	// out, and any other stops the server.
	From     string
	Optional bool
	// Limit marks one that sets a limit of the host's, which the lock holds as a limit.
	Limit bool
	// supplied marks a credential from a higher layer.
	supplied bool
}

// Variables returns one for each entry of a mapping.
func Variables(m doc.Map[Text]) []Variable {
	vars := make([]Variable, len(m))
	for i, e := range m {
		vars[i] = Variable{Name: e.Key, Value: e.V}
	}
	return vars
}

// Expanded returns one of the reach's values as it would be used now, and says
// nothing of what is missing.
func (r *Reach) Expanded(t Text) string {
	return (&Expander{Lookup: os.LookupEnv}).Expand(t, r.Resolve)
}

func noVariables(string) (string, bool) { return "", false }

// valuesFromFiles returns those that go into the command line, the folder, the URL and
// any further variables, on a machine whose environment overrides none.
func (r *Reach) valuesFromFiles(further ...Variable) []Value {
	x := &Expander{Lookup: noVariables}
	for _, t := range append([]Text{r.Command, r.Workdir, r.URL}, r.Args...) {
		x.Expand(t, r.Resolve)
	}
	for _, v := range further {
		x.Expand(v.Value, r.Resolve)
	}
	return x.fromFiles
}

// expandWord expands the command, an argument or the folder.
func (r *Reach) expandWord(x *Expander, t Text) string {
	word := x.Expand(t, r.Resolve)
	rest, ok := strings.CutPrefix(word, "~")
	if home, err := os.UserHomeDir(); r.ExpandsTilde && ok && err == nil && (rest == "" || rest[0] == '/' || rest[0] == '\\') {
		return home + rest
	}
	return word
}

// absolute takes a path from dir, or from the home if it starts with ~/. An empty path stays empty.
func absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return join(dir, path)
}

// join is absolute for hosts, to which ~ is a name like any other.
func join(dir, path string) string {
	if path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, TempReference) {
		return path
	}
	return filepath.Join(dir, path)
}
