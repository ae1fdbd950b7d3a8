package result

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// maxSaved bounds a saved result, which holds the payload of every call.
const maxSaved = 2 << 30

// Load reads a Run that was saved as JSON.
func Load(path string) (*Run, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, doc.FileError(path, err)
	}
	defer f.Close()
	pos := diag.Pos{File: path}
	tooLarge := pos.Errorf("the file is larger than the limit of %d GiB", maxSaved>>30).Hintf("split the run with --shard")
	if info, err := f.Stat(); err == nil && info.Size() >= maxSaved {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(doc.Text(f), maxSaved))
	if err != nil {
		return nil, doc.FileError(path, err)
	}
	if len(data) == maxSaved { // a pipe has no size
		return nil, tooLarge
	}
	var run Run
	err = json.Unmarshal(data, &run)
	// A newer format comes first, as it may be the cause of a type error.
	if run.Format > Format {
		return nil, pos.Errorf("the result has format %d, and this mcpbench reads up to %d", run.Format, Format).
			Hintf("upgrade mcpbench")
	}
	if err == nil {
		err = run.validate()
	}
	if err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			pos.Line = 1 + strings.Count(string(data[:max(syntax.Offset-1, 0)]), "\n")
		} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			pos.Line = 1 + strings.Count(string(data[:mistyped.Offset]), "\n")
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mistyped.Field, "it"), mistyped.Value)
		}
		return nil, pos.Errorf("not a saved result: %v", err).Hintf("save one with: mcpbench run --save FILE")
	}
	return &run, nil
}

func (r *Run) validate() error {
	switch {
	case r.Format < 1:
		return errors.New(`it has no "format"`)
	case r.Shard != nil && (r.Shard.Index < 1 || r.Shard.Index > r.Shard.Count):
		return fmt.Errorf("there is no shard %d/%d", r.Shard.Index, r.Shard.Count)
	case r.Shard == nil && len(r.Scenarios) == 0:
		return errors.New("it has no scenarios")
	}
	for _, s := range r.Scenarios {
		if s == nil {
			return errors.New("a scenario is null")
		}
		if !slices.Contains([]string{"simulated", "real", ""}, s.Clock) {
			return fmt.Errorf("there is no clock %q", s.Clock)
		}
		if err := s.Task.validate(); err != nil {
			return err
		}
		failed := s.Error != "" || slices.ContainsFunc(s.Checks, func(c Check) bool { return !c.Passed })
		if s.Passed && failed || r.Passed && !s.Passed {
			return fmt.Errorf("it claims a pass, though %q failed", s.Name)
		}
	}
	return nil
}

// Merge loads saved runs and joins them into the Run that running all their
// scenarios at once gives. They must be all the shards of one suite, each
// once, or whole runs with no scenario in common.
func Merge(paths ...string) (*Run, error) {
	runs := make([]*Run, len(paths))
	errs := make([]error, len(paths))
	for i, path := range paths {
		runs[i], errs[i] = Load(path)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if err := checkShards(paths, runs); err != nil {
		return nil, err
	}
	merged := &Run{Format: Format, Passed: true, Coverage: mergeCoverage(runs)}
	owner := map[[2]string]int{}
	for i, run := range runs {
		run.ungate()
		for _, s := range run.Scenarios {
			key := [2]string{s.File, s.Name}
			if first, seen := owner[key]; seen && first != i {
				return nil, diag.Pos{File: paths[i]}.Errorf("scenario %q is also in %s", s.Name, paths[first]).
					Hintf("to compare two runs, name the earlier with --baseline")
			}
			owner[key] = i
		}
		merged.Passed = merged.Passed && run.Passed
		merged.Scenarios = append(merged.Scenarios, run.Scenarios...)
		if merged.Changes == nil {
			merged.Changes = run.Changes
		} else {
			merged.Changes = append(merged.Changes, run.Changes...)
		}
	}
	if len(merged.Scenarios) == 0 {
		return nil, errors.New("the results hold no scenario")
	}
	slices.SortStableFunc(merged.Scenarios, func(a, b *Scenario) int { return strings.Compare(a.File, b.File) })
	sortChanges(merged.Changes)
	merged.SetPassK()
	return merged, nil
}

func checkShards(paths []string, runs []*Run) error {
	first := slices.IndexFunc(runs, func(r *Run) bool { return r.Shard != nil })
	if first < 0 {
		return nil
	}
	want := runs[first].Shard
	given := map[int]string{}
	for i, run := range runs {
		pos, shard := diag.Pos{File: paths[i]}, run.Shard
		switch {
		case shard == nil:
			return pos.Errorf("this is a whole run, and %s is a shard", paths[first]).Hintf("name only the shards of one run")
		case shard.Count != want.Count:
			return pos.Errorf("this is one of %d shards, and %s is one of %d", shard.Count, paths[first], want.Count).
				Hintf("name only the shards of one run")
		case shard.Suite != want.Suite:
			return pos.Errorf("this is a shard of another suite than %s", paths[first]).
				Hintf("run every shard on the same commit, with the same paths and filter")
		case given[shard.Index] != "":
			return pos.Errorf("shard %d/%d is also in %s", shard.Index, shard.Count, given[shard.Index]).Hintf("name each shard once")
		}
		given[shard.Index] = paths[i]
	}
	const mostListed = 10
	var missing []string
	for i := 1; i <= want.Count && len(missing) < mostListed; i++ {
		if given[i] == "" {
			missing = append(missing, fmt.Sprintf("%d/%d", i, want.Count))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if len(missing) < want.Count-len(given) {
		missing = append(missing, "...")
	}
	return diag.Errorf("missing shard %s", strings.Join(missing, ", ")).
		Hintf("name the result of every shard; a job that could not run leaves none")
}
