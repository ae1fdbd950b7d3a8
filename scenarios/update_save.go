package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/filelock"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// save puts each whole recording in the place of its scenario's sessions in the
// fixture at path. What other scenarios need of the fixture stays.
func (s *suite) save(path string, recordings []*recording, users fixtureUsers) error {
	defer filelock.Hold(path)()
	s.backends.Forget(path) // another update may have added to it
	defer s.backends.Forget(path)
	old, unreadable := s.backends.Fixture(path)
	parts := map[replay.Scenario]*replay.Fixture{}
	if old != nil {
		parts = maps.Clone(old.Parts())
	}
	others, conflict := users.others(path, recordings), ""
	if other := slices.IndexFunc(recordings, func(r *recording) bool { return r.server.Name != recordings[0].server.Name }); other >= 0 {
		conflict = fmt.Sprintf("a fixture holds one server, and this one stands for both %s and %s", recordings[0].server.Name, recordings[other].server.Name)
	} else if info, _ := os.Stat(path); unreadable != nil && info != nil && info.Size() > 0 && len(others) > 0 {
		conflict = fmt.Sprintf("%s uses the fixture too, so mend it or update them together: %v", others[0], unreadable)
	}
	fresh := map[replay.Scenario]bool{}
	for _, r := range recordings {
		r.flaw = cmp.Or(conflict, r.flaw)
		label := r.inFixtures().In(path)
		if r.flaw != "" {
			r.reject()
			others = append(others, label.File)
			continue
		}
		fresh[label] = true
		if was := parts[label]; was != nil && r.fixture.ReplaysLike(was) {
			r.notes = append(r.notes, r.relative(path)+" is unchanged")
			continue
		}
		parts[label] = r.fixture
		r.notes = append(r.notes, r.relative(path)+" was recorded afresh")
		if old != nil {
			was, _ := old.For(r.inFixtures())
			r.notes = append(r.notes, r.accepted(was)...)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	dropUnused(parts, fresh, others)
	for _, r := range recordings {
		if len(parts) > len(fresh) && r.flaw == "" {
			r.notes = append(r.notes, "the other sessions in "+r.relative(path)+" are kept, for "+others[0])
		}
	}
	_, err := replay.Join(recordings[0].server.Name, parts).Save(path)
	return err
}

// dropUnused takes out the parts that are not fresh, and that none of the
// fixture's other users may replay. One without a part of its own, as after
// it was renamed, may replay any that is not a fresh scenario's.
func dropUnused(parts map[replay.Scenario]*replay.Fixture, fresh map[replay.Scenario]bool, others []string) {
	hasPart, recorded := map[string]bool{}, map[string]bool{}
	for label := range parts {
		hasPart[label.File], recorded[label.File] = true, recorded[label.File] || fresh[label]
	}
	borrowed := slices.ContainsFunc(others, func(file string) bool { return !hasPart[file] })
	maps.DeleteFunc(parts, func(label replay.Scenario, _ *replay.Fixture) bool {
		return !fresh[label] && !slices.Contains(others, label.File) && (!borrowed || recorded[label.File])
	})
}

// accepted names each way in which the recording differs from what the scenario replayed before.
func (r *recording) accepted(was *replay.Fixture) (notes []string) {
	side := func(f *replay.Fixture) *compare.Side {
		return cmp.Or(compare.Sides(f.Trace())[f.Name()], &compare.Side{})
	}
	if reaches := was.Reaches(); len(reaches) > 0 && !slices.Equal(reaches, r.fixture.Reaches()) {
		notes = append(notes, "accepted: "+r.server.Name+" is reached in another way")
	}
	ignore, _ := canon.ParseIgnore(slices.Concat(was.IgnorePaths(), r.replayOptions().Ignore)) // each was checked as it was read
	var report compare.Report
	report.Add(r.server.Name, side(was), side(r.fixture), ignore)
	report.Finish(false, func(compare.Gap) bool { return true })
	const mostOfAnAnswer, longest = 5, 80
	clean, told := r.redactor().Text, map[string]int{}
	shown := func(text string) string { return words.Shorten(clean(cmp.Or(text, "absent")), longest) }
	for _, change := range report.Changes {
		what := fmt.Sprintf("accepted (%s): %s: ", change.Tier, shown(change.Subject))
		if change.Tier == compare.Answer {
			told[change.Subject]++
		}
		switch {
		case change.Tier == compare.Answer && told[change.Subject] > mostOfAnAnswer:
			what += "more of its answer differs"
		case change.Before+change.After == "":
			what += clean(change.What)
		default:
			what += fmt.Sprintf("%s: %s → %s", clean(change.What), shown(change.Before), shown(change.After))
		}
		notes = append(notes, what)
	}
	for _, gap := range report.Gaps {
		if gap.Hidden {
			notes = append(notes, fmt.Sprintf("accepted (not compared): %s: %s", shown(gap.Subject), clean(gap.Reason)))
		}
	}
	return ordered.Distinct(notes)
}

// fixtureUsers holds, by folder, the scenarios under it. An entry is nil if the folder could not all be read.
type fixtureUsers map[string]map[string]*scenario.Scenario

// others returns the scenarios that name the fixture at path, of which some
// case is not among the recordings. Each is given as the fixture would name it.
func (u fixtureUsers) others(path string, recordings []*recording) (files []string) {
	ran, candidates := map[string]int{}, map[string]*scenario.Scenario{}
	name := func(file string) string { return replay.Scenario{File: file}.In(path).File }
	dir := launchDir(recordings[0].Pos.File)
	root, _ := project.Root(dir)
	inProject := u.under(cmp.Or(root, dir))
	if inProject == nil {
		files = append(files, "the scenarios that could not be read")
	}
	for file, other := range inProject {
		candidates[name(file)] = other
	}
	// A scenario that has sessions there may lie outside the project, or have any name.
	if old, _ := recordings[0].suite.backends.Fixture(path); old != nil {
		for label := range old.Parts() {
			file := filepath.Join(filepath.Dir(path), filepath.FromSlash(label.File))
			if info, _ := os.Stat(file); info != nil && !info.IsDir() && candidates[label.File] == nil {
				candidates[label.File], _ = scenario.Load(file) // nil stands for one that cannot be read
			}
		}
	}
	for _, r := range recordings {
		ran[name(r.Pos.File)]++
		candidates[name(r.Pos.File)] = r.Scenario
	}
	for _, file := range slices.Sorted(maps.Keys(candidates)) {
		other := candidates[file]
		if other == nil || ran[file] < max(len(other.Matrix.Host), 1)*max(len(other.Matrix.Profile), 1) && replays(other, path) {
			files = append(files, file)
		}
	}
	return files
}

func (u fixtureUsers) under(dir string) map[string]*scenario.Scenario {
	if found, seen := u[dir]; seen {
		return found
	}
	files, err := scenario.Find([]string{dir})
	if errors.Is(err, fs.ErrPermission) {
		u[dir] = nil
		return nil
	}
	u[dir] = map[string]*scenario.Scenario{}
	for _, file := range files {
		if sc, err := scenario.Load(file); err == nil {
			u[dir][file] = sc
		}
	}
	return u[dir]
}

func replays(sc *scenario.Scenario, path string) bool {
	fixture, _ := os.Stat(path) // one that is not there has nothing to keep
	for _, entry := range sc.Servers {
		if info, err := os.Stat(sc.Path(entry.V.Replay.V)); err == nil && fixture != nil && os.SameFile(info, fixture) {
			return true
		}
	}
	return false
}
