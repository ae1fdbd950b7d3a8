package lock

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	formatName    = "mcpbench-lock"
	formatVersion = 1
	heading       = "# Written by mcpbench lock. Commit it, and review its changes as you would code.\n"
)

// The words for a policy's actions.
var actionWords = map[string]string{policy.Deny: "hides", policy.Ask: "asks", policy.Auto: "runs"}

const byWord = ", by "

type lockFile struct {
	Format  string                   `key:"format,required"`
	Version int                      `key:"version,required"`
	Setups  []setupFile              `key:"setups"`
	Unread  doc.Map[doc.Map[string]] `key:"unread"`
	Lists   doc.Map[listFile]        `key:"tool_lists"`
}

type setupFile struct {
	Pos       diag.Pos
	File      string               `key:"file,required"`
	Host      string               `key:"host,required"`
	Servers   doc.Map[serverFile]  `key:"servers"`
	Profiles  doc.Map[profileFile] `key:"profiles"`
	Redact    []string             `key:"redact"`
	Restricts []string             `key:"restricts"`
	Permits   []string             `key:"permits"`
	Cuts      doc.Map[int]         `key:"result_cuts"`
}

type serverFile struct {
	Reach        doc.Map[string] `key:"reach"`
	Off          bool            `key:"turned_off"`
	Required     bool            `key:"required"`
	StartTimeout time.Duration   `key:"start_timeout,required"`
	CallTimeout  time.Duration   `key:"call_timeout,required"`
	IdleTimeout  time.Duration   `key:"idle_timeout"`
	List         doc.At[string]  `key:"tool_list"`
}

type profileFile struct {
	Tools  doc.Map[doc.Map[string]] `key:"tools"`
	Rates  []policy.Rate            `key:"rate_limits"`
	Tokens policy.TokenLimits       `key:"token_limits"`
}

type listFile struct {
	Instructions string              `key:"instructions"`
	Tools        doc.Map[*doc.Node]  `key:"tools"`
	Repeated     []string            `key:"repeated"`
	Prompts      *doc.Map[*doc.Node] `key:"prompts"`
	Resources    *doc.Map[*doc.Node] `key:"resources"`
	Templates    *doc.Map[*doc.Node] `key:"resource_templates"`
}

// At returns an empty lock, to be written at path.
func At(path string) *Lock {
	path, _ = filepath.Abs(path) // without a working folder, no file could be read or written
	return &Lock{Path: path}
}

// Load reads a lock. The error for one that is not there wraps fs.ErrNotExist.
func Load(path string) (*Lock, error) {
	l := At(path)
	name := project.Shown(l.Path)
	text, err := doc.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w\n  hint: write it with mcpbench lock", err)
	} else if err != nil {
		return nil, err
	}
	if err := l.parse(name, text); err != nil {
		if d := diag.First(err); d != nil && d.Hint == "" {
			d.Hint = "take the file from version control, or remove it and run mcpbench lock"
		}
		return nil, err
	}
	return l, nil
}

func (l *Lock) parse(name, text string) error {
	if before, _, found := strings.Cut("\n"+text, "\n<<<<<<<"); found {
		return diag.Pos{File: name, Line: strings.Count(before, "\n") + 1}.Errorf("the lock has a merge conflict").
			Hintf("take either side, as with git checkout --ours %s, and run mcpbench lock", name)
	}
	root, err := doc.ParseYAML(name, text)
	if err != nil {
		return err
	}
	if format := root.Get("format"); format == nil || format.Text != formatName {
		return diag.Pos{File: name, Line: 1}.Errorf("this is not a lock: it lacks the line format: %s", formatName)
	}
	if version := root.Get("version"); version != nil && version.Text != fmt.Sprint(formatVersion) {
		return version.Pos.Errorf("this mcpbench reads version %d of the lock, not %s", formatVersion, version.Text).Hintf("update mcpbench")
	}
	var f lockFile
	if err := doc.Decode(root, &f); err != nil {
		return err
	}
	lists := map[string]Server{}
	for _, list := range f.Lists {
		lists[list.Key] = Server{Catalog: list.V.catalog(), Others: list.V.others()}
	}
	for _, written := range f.Setups {
		s, err := written.setup(l, lists)
		if err != nil {
			return err
		}
		l.Setups = append(l.Setups, s)
	}
	return l.parseUnread(f.Unread)
}

func (f *listFile) catalog() *trace.Catalog {
	c := &trace.Catalog{Instructions: f.Instructions}
	for _, tool := range f.Tools {
		c.Tools = append(c.Tools, trace.Tool{Name: tool.Key, Definition: definitionOf("name", tool.Key, tool.V)})
	}
	for _, definition := range f.Repeated {
		c.Repeated = append(c.Repeated, trace.Tool{Name: gjson.Get(definition, "name").Str, Definition: []byte(definition)})
	}
	sortTools(c)
	return c
}

// setup takes, by the name of each tool list, a server that has only what that lists.
func (f *setupFile) setup(l *Lock, lists map[string]Server) (*Setup, error) {
	h, err := hostNamed(f.Pos, f.Host)
	s, errs := &Setup{File: f.File, Host: h, Redact: f.Redact, Cuts: map[string]int{}, pos: f.Pos}, []error{err}
	for i, text := range slices.Concat(f.Restricts, f.Permits) {
		file := f.File
		if at := strings.LastIndex(text, byWord); at >= 0 {
			text, file = text[:at], text[at+len(byWord):]
		}
		s.Settings = append(s.Settings, config.Setting{Text: text, Restricts: i < len(f.Restricts), Pos: l.top(file)})
	}
	for _, cut := range f.Cuts {
		s.Cuts[cut.Key] = cut.V
	}
	for _, e := range f.Servers {
		server := &Server{
			Name: e.Key, Off: e.V.Off, Required: e.V.Required, StartTimeout: e.V.StartTimeout, CallTimeout: e.V.CallTimeout,
			IdleTimeout: e.V.IdleTimeout, Catalog: lists[e.V.List.V].Catalog, Others: lists[e.V.List.V].Others, pos: e.Pos,
		}
		if e.V.List.Set() && server.Catalog == nil {
			errs = append(errs, e.V.List.Pos.Errorf("tool_lists has no %q", e.V.List.V))
		}
		for _, v := range e.V.Reach {
			server.Reach = append(server.Reach, config.Value{Key: v.Key, Text: v.V})
		}
		s.Servers = append(s.Servers, server)
	}
	for _, e := range f.Profiles {
		p := &Profile{Name: e.Key, pos: e.Pos, Limits: policy.Limits{Rates: e.V.Rates, ResultTokens: e.V.Tokens.Result.V, SessionTokens: e.V.Tokens.Session.V}}
		for _, server := range e.V.Tools {
			for _, tool := range server.V {
				d, err := parseDecision(server.Key, tool)
				p.Decisions, errs = append(p.Decisions, d), append(errs, err)
			}
		}
		s.Profiles = append(s.Profiles, p)
	}
	if s.profile(config.Default) == nil {
		errs = append(errs, f.Pos.Errorf("the setup lacks the profile %s", config.Default))
	}
	return s, errors.Join(errs...)
}

func parseDecision(server string, tool doc.Entry[string]) (Decision, error) {
	word, by, _ := strings.Cut(tool.V, byWord)
	for action, known := range actionWords {
		if word == known {
			return Decision{Server: server, Tool: tool.Key, Action: action, By: by}, nil
		}
	}
	return Decision{}, tool.Pos.Errorf("expected hides, asks or runs, found %q", word)
}

// Save writes the file, atomically, unless it already says the same.
func (l *Lock) Save() (changed bool, err error) {
	text := l.Text()
	if old, err := doc.ReadFile(l.Path); err == nil && strings.ReplaceAll(old, "\r\n", "\n") == text {
		return false, nil
	}
	// A lock that passes the limits on files would be of no use to anyone.
	if err := At(l.Path).parse(project.Shown(l.Path), text); err != nil {
		return false, fmt.Errorf("the lock was not written, as it could not be read again: %w", err)
	}
	path, _ := filepath.EvalSymlinks(l.Path) // a file that is not there has no other name
	if err := maybe.WriteFile(cmp.Or(path, l.Path), []byte(text), 0o666); err != nil {
		return false, fmt.Errorf("write the lock: %w", err)
	}
	return true, nil
}

// Find reads the lock of the project that dir is in. Where there is none it
// returns an empty one, and false.
func Find(dir string) (l *Lock, exists bool, err error) {
	path := filepath.Join(project.RootOr(dir), project.LockName)
	l, err = Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return At(path), false, nil
	}
	return l, true, err
}
