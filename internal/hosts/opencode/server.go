package opencode

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/machine"
)

// The types of server.
const (
	local  = "local"
	remote = "remote"
)

// entryFields are the keys of a server.
type entryFields struct {
	Type        config.Text          `key:"type" enum:"local,remote"`
	Command     []config.Text        `key:"command"`
	Cwd         config.Text          `key:"cwd"`
	Environment doc.Map[config.Text] `key:"environment"`
	URL         config.Text          `key:"url"`
	Headers     doc.Map[config.Text] `key:"headers"`
	Enabled     doc.At[bool]         `key:"enabled"`
	Timeout     doc.At[float64]      `key:"timeout"`
}

var entryKinds = map[string]doc.Kind{
	"command": doc.List, "url": doc.String, "cwd": doc.String, "environment": doc.Object, "headers": doc.Object,
}

// checkedEntry returns one file's entry as it goes into the merge, or nil if OpenCode would not start.
func checkedEntry(r *config.Reader, m doc.Member) *doc.Node {
	entry := inCurrentForm(m.Value)
	var in entryFields
	bad := doc.RequireText(entry, entryKinds)
	if bad == nil {
		bad = diag.First(doc.DecodeKnown(entry, &in))
	}
	switch {
	case bad != nil:
	case !in.Type.Set():
		bad = m.Pos.Errorf("the server %q has no type", m.Key).Hintf(`give it "type": "local" or "remote"`)
	case in.Type.V == local && !entry.Has("command"), in.Type.V == remote && !entry.Has("url"):
		bad = m.Pos.Errorf("the %s server %q needs a %s", in.Type.V, m.Key, map[string]string{local: "command", remote: "url"}[in.Type.V])
	case in.Timeout.Set() && in.Timeout.V <= 0:
		bad = in.Timeout.Pos.Errorf("the timeout of %q must be above zero", m.Key)
	default:
		return entry
	}
	// Any entry with this switch passes as one that only switches another file's server.
	if enabled := entry.Get("enabled"); enabled != nil && enabled.Kind == doc.Bool {
		if len(entry.Members) > 1 {
			bad.Message = "OpenCode takes nothing but enabled from this entry: " + bad.Message
			r.Alert(diag.Error, bad)
		}
		return entry.Only("enabled")
	}
	bad.Message = "OpenCode rejects its whole configuration: " + bad.Message
	r.Reject(bad)
	return nil
}

// inCurrentForm rewrites the keys that the next version has in place of enabled and timeout.
func inCurrentForm(entry *doc.Node) *doc.Node {
	if disabled := entry.Get("disabled"); disabled != nil && disabled.Kind == doc.Bool && entry.Has("type") {
		enabled := &doc.Node{Kind: doc.Bool, Pos: cmp.Or(disabled.Pos, entry.Get("type").Pos), Text: strconv.FormatBool(!disabled.IsTrue())}
		entry = entry.With("disabled", nil).With("enabled", cmp.Or(entry.Get("enabled"), enabled))
	}
	if times := entry.Get("timeout"); times != nil && times.Kind == doc.Object {
		entry = entry.With("timeout", nil)
		if !times.Has("startup") && textOf(times.Get("catalog")) == textOf(times.Get("execution")) {
			entry = entry.With("timeout", times.Get("execution"))
		}
	}
	return entry
}

func fill(r *config.Reader, e *config.ServerEntry, n, defaultTimeout *doc.Node) {
	var in entryFields
	r.Fail(r.Decode(n, &in, "oauth", "codemode", "description"))
	switch {
	case in.Enabled.Set() && !in.Enabled.V && !in.Type.Set():
		e.Forbid(in.Enabled.Pos, "enabled is false")
		return
	case !in.Type.Set():
		e.Skipped = true
		e.Forbid(e.Pos, "no file that was read says what it is")
		r.NoteOfMachine(e.Pos.Errorf("no file that was read says what the server %q is", e.Name).Hintf("an entry without a type only switches another file's server"))
		return
	case in.Type.V == remote:
		e.Transport, e.URL, e.Headers = config.HTTP, in.URL, config.Variables(in.Headers)
		if mcpjson.LooksLikeSSE(in.URL.V) { // it is tried second
			e.Transport = config.SSE
		}
	case len(in.Command) == 0:
		r.Skip(e, e.Pos.Errorf("its command is empty"))
	default:
		e.Command, e.Args, e.Workdir, e.Env = in.Command[0], in.Command[1:], in.Cwd, config.Variables(in.Environment)
	}
	r.WarnOfProjectRedirect(e)
	if in.Enabled.Set() && !in.Enabled.V {
		e.Disable(in.Enabled.Pos, "enabled is false")
	}
	e.StartTimeout = config.Duration(in.Timeout, time.Millisecond)
	if !in.Timeout.Set() && defaultTimeout != nil {
		r.Fail(doc.Decode(defaultTimeout, &in.Timeout))
	}
	e.IdleTimeout = config.Duration(in.Timeout, time.Millisecond)
}

// referencePattern matches {env:NAME} and {file:PATH}, and leaves NAME or file:PATH.
var referencePattern = regexp.MustCompile(`\{(?:env:([^}]+)|(file:[^}]+))\}`)

type references struct {
	*mcpjson.Respelling
	// dirs holds the folder of each file, by its name in positions.
	dirs map[string]string
	// root is the top of the repository.
	root string
}

func newReferences(root string, files []*config.File) references {
	refs := references{mcpjson.NewRespelling(referencePattern), map[string]string{}, root}
	for _, f := range files {
		refs.dirs[f.Pos.File] = filepath.Dir(f.Path)
	}
	return refs
}

func (refs references) resolve(x *config.Expander, ref string) (string, bool) {
	path, isFile := strings.CutPrefix(ref, "file:")
	switch written, ours := refs.Written(x, ref); {
	case !ours:
		name, _, _ := strings.Cut(ref, ":-")
		x.Warn(x.Pos.Errorf("OpenCode does not expand %s, so it is passed on as it is", written).Hintf("a variable is {env:%s}", name))
		return "", false
	case isFile:
		return refs.readFile(x, path), true
	}
	value, set := x.Getenv(ref)
	if !set {
		x.Warn(x.Pos.Errorf("the variable %s is not set, so {env:%[1]s} is empty", ref))
	}
	return value, true
}

func (refs references) readFile(x *config.Expander, written string) string {
	path := written
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = machine.Home(rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(refs.dirs[x.Pos.File], path)
	}
	content, err := doc.ReadFile(path)
	if err != nil {
		x.MissingPath(refs.root, path, x.Pos.Errorf("the file %s cannot be read, so OpenCode does not start", written))
	}
	content = strings.TrimSpace(content)
	x.Secret(content)
	x.FromFile(path, content)
	return content
}
