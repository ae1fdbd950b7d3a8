package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/snapshot"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// updateSnapshots writes the case's snapshots unless they all match, and names those that change.
func (c *testCase) updateSnapshots(ctx context.Context, steps []snapshot.Step) (notes []string, err error) {
	c.suite.writingSnapshots.Lock() // the cells of a matrix share the file
	defer c.suite.writingSnapshots.Unlock()
	old, err := c.loadSnapshots()
	if err != nil {
		return nil, err
	}
	fresh, verdicts, cells := snapshot.Take(steps), snapshot.Check(old, steps), c.cellPrefixes()
	cellOf := func(e snapshot.Entry) int {
		return slices.IndexFunc(cells, func(prefix string) bool { return strings.HasPrefix(e.Key, prefix) })
	}
	own, path := slices.Index(cells, cellPrefix(c.inFixtures().Cell)), snapshot.PathFor(c.Pos.File)
	tell := func(key, what string) {
		notes = append(notes, fmt.Sprintf("%s: the snapshot of %s %s", c.relative(path), words.Shorten(key, 120), what))
	}
	for _, step := range steps {
		of := ""
		if step.Outcome != trace.OK {
			of = ", and is of an error"
		}
		switch v := verdicts[step.Key]; {
		case step.Key == "":
		case v.Line == 0:
			tell(step.Key, "is new"+of)
		case v.Diff != "":
			tell(step.Key, "changed at "+v.First+of)
		case v.Settled:
			tell(step.Key, "tells stored ids from generated ones")
		case v.Lost != "":
			tell(step.Key, "takes its ids from another step")
		}
	}
	for _, e := range old {
		_, current := verdicts[e.Key]
		if cell := cellOf(e); cell >= 0 && cell != own {
			fresh = append(fresh, e)
		} else if !current {
			tell(e.Key, "is removed")
		}
	}
	if notes == nil {
		return []string{c.relative(path) + " is unchanged"}, nil
	}
	slices.SortStableFunc(fresh, func(a, b snapshot.Entry) int { return cmp.Compare(cellOf(a), cellOf(b)) })
	const most = 50
	notes, more := ordered.Head(notes, most)
	if more > 0 {
		notes = append(notes, fmt.Sprintf("%s: and %d more", c.relative(path), more))
	}
	if ctx.Err() != nil { // nobody waits for this any more
		return nil, context.Cause(ctx)
	}
	return notes, snapshot.Save(path, fresh)
}

// cellPrefixes returns how the keys start in each cell of the file's matrix, whether it is run or not.
func (c *testCase) cellPrefixes() (prefixes []string) {
	for _, h := range matrixValues("", c.Matrix.Host, c.Host) {
		for _, profile := range matrixValues("", c.Matrix.Profile, c.Profile) {
			prefixes = append(prefixes, cellPrefix(joinNonEmpty(", ", ifListed(c.Matrix.Profile, profile), ifListed(c.Matrix.Host, h))))
		}
	}
	return prefixes
}
