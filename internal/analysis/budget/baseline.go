package budget

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// baselineFormat is the version of a baseline file.
const baselineFormat = 1

// A Baseline is the costs that a project has agreed to.
type Baseline struct {
	path string
	file baselineFile
}

type baselineFile struct {
	Format   int               `json:"budget_baseline"`
	Encoding string            `json:"encoding"`
	Profiles []baselineProfile `json:"profiles"`
}

// Maps are written in the order of their keys, so a shuffled tool list leaves
// the file as it was. No total is kept: it would conflict in every merge.
type baselineProfile struct {
	Key
	Host    string                    `json:"host"`
	Servers map[string]baselineServer `json:"servers"`
}

type baselineServer struct {
	Instructions int                     `json:"instructions,omitempty"`
	Tools        map[string]baselineTool `json:"tools"`
}

type baselineTool struct {
	Tokens     int `json:"tokens"`
	Parameters int `json:"parameters"`
}

func (b baselineProfile) is(p *Profile) bool { return b.Key == p.Key && b.Host == p.Host }

// absentFrom reports whether all the profiles of b's configuration, host and
// agent were counted, and b was not among them.
func (b baselineProfile) absentFrom(whole []*Profile) bool {
	sameSetup := func(p *Profile) bool { return p.Host == b.Host && p.Config == b.Config && p.Agent == b.Agent }
	return slices.ContainsFunc(whole, sameSetup) && !slices.ContainsFunc(whole, b.is)
}

func snapshot(p *Profile) baselineProfile {
	b := baselineProfile{Key: p.Key, Host: p.Host, Servers: map[string]baselineServer{}}
	for _, s := range p.Servers {
		b.Servers[s.Name] = baselineServer{s.Instructions, map[string]baselineTool{}}
	}
	for _, t := range p.Tools {
		b.Servers[t.Server].Tools[t.Name[len(trace.ToolName(t.Server, "")):]] = baselineTool{t.Tokens, t.Parameters}
	}
	return b
}

// LoadBaseline reads a baseline, which must have been counted in the encoding.
func LoadBaseline(path, encoding string) (*Baseline, error) {
	const remake = "write one with mcpbench budget --save-baseline %s"
	text, err := doc.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w\n  hint: "+remake, err, path)
	}
	root, _, err := doc.ParseJSON(path, text)
	if err != nil {
		return nil, fmt.Errorf("this is not a budget baseline: %w", err)
	}
	b, pos, data := &Baseline{path: path}, diag.Pos{File: path}, root.JSON()
	if format := gjson.GetBytes(data, "budget_baseline").Int(); format > baselineFormat {
		return nil, pos.Errorf("this baseline has format %d, and this mcpbench reads format %d", format, baselineFormat).Hintf("upgrade mcpbench")
	}
	switch err := json.Unmarshal(data, &b.file); {
	case err != nil:
		return nil, pos.Errorf("this is not a budget baseline: %v", err).Hintf(remake, path)
	case b.file.Format != baselineFormat || len(b.file.Profiles) == 0:
		return nil, pos.Errorf("this is not a budget baseline").Hintf(remake, "FILE")
	case b.file.Encoding != encoding:
		return nil, pos.Errorf("this baseline was counted in %s, not %s", b.file.Encoding, encoding).Hintf("count in the same encoding, or save the baseline again")
	}
	return b, nil
}

// ErrUnsound is SaveBaseline's error for a report with something missing.
var ErrUnsound = errors.New("the baseline was not saved: it needs every server's whole tool list, and none of the findings that lower a count")

// SaveBaseline writes the report's costs to path. The file keeps what it has
// for other hosts and agents and, unless the report is of every profile, for
// other profiles. It replaces no file but a baseline.
func SaveBaseline(path string, r *Report, whole bool) error {
	if slices.ContainsFunc(r.Profiles, func(p *Profile) bool { return p.Incomplete }) || slices.ContainsFunc(r.Findings, func(f diag.Finding) bool { return f.Fatal }) {
		return ErrUnsound
	}
	file := baselineFile{Format: baselineFormat, Encoding: r.Encoding}
	if text, err := doc.ReadFile(path); err == nil && text != "" {
		old, err := LoadBaseline(path, r.Encoding)
		// One of ours that cannot be read, as after a merge conflict, is simply replaced.
		if err == nil {
			file = old.file
		} else if format := gjson.Get(text, "budget_baseline").Int(); format != baselineFormat {
			return fmt.Errorf("not saved, as another file is in the way: %w", err)
		}
	}
	if whole {
		file.Profiles = slices.DeleteFunc(file.Profiles, func(old baselineProfile) bool { return old.absentFrom(r.Profiles) })
	}
	for _, p := range r.Profiles {
		if i := slices.IndexFunc(file.Profiles, func(b baselineProfile) bool { return b.is(p) }); i >= 0 {
			file.Profiles[i] = snapshot(p)
		} else {
			file.Profiles = append(file.Profiles, snapshot(p))
		}
	}
	data, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return maybe.WriteFile(path, append(data, '\n'), 0o666)
}
