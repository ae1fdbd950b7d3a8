package scenarios

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/result"
)

// choose applies the filter and then the shard. A file's shard depends on its
// path alone, so adding a scenario moves no other.
func choose(cases []*testCase, opts Options) ([]*testCase, *result.Shard, error) {
	filter, err := regexp.Compile("(?i)" + opts.Filter)
	if err != nil {
		return nil, nil, fmt.Errorf("--filter: %w", err)
	}
	cases = slices.DeleteFunc(cases, func(c *testCase) bool { return !filter.MatchString(c.name) && !filter.MatchString(c.file()) })
	if len(cases) == 0 {
		return nil, nil, diag.Errorf("nothing to run: no scenario's name or file matches %q", opts.Filter)
	}
	if opts.Shard == "" {
		return cases, nil, nil
	}
	index, count, _ := strings.Cut(opts.Shard, "/")
	shard := &result.Shard{}
	shard.Index, _ = strconv.Atoi(index) // zero is refused below
	shard.Count, _ = strconv.Atoi(count)
	if shard.Index < 1 || shard.Index > shard.Count {
		return nil, nil, diag.Errorf("--shard %s is not a shard", opts.Shard).Hintf("write i/n, from 1/4 to 4/4 for four shards")
	}
	suite := sha256.New()
	for _, c := range cases {
		fmt.Fprintf(suite, "%q %q\n", c.file(), c.name)
	}
	shard.Suite = hex.EncodeToString(suite.Sum(nil)[:8])
	return slices.DeleteFunc(cases, func(c *testCase) bool {
		sum := sha256.Sum256([]byte(c.file()))
		return binary.BigEndian.Uint64(sum[:])%uint64(shard.Count) != uint64(shard.Index-1)
	}), shard, nil
}
