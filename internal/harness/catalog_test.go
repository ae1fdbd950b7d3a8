package harness_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestEveryPageIsListedUnlessTheHostReadsOnlyTheFirst(t *testing.T) {
	setup{}.run(t, func(r *rig) { assert.Equal(t, []string{"list", "close"}, r.offered("tracker")) })
	setup{host: func(h *host.Host) { h.FirstPageOnly = true }}.run(t, func(r *rig) {
		assert.Equal(t, []string{"list"}, r.offered("tracker"))
		r.expect(trace.Error, "tracker", "close")
	})
}

func TestAServerThatCouldNotBeListedHasAnIncompleteCatalog(t *testing.T) {
	const endless = "{server: docs, do: endless_pages}"
	for says, s := range map[string]setup{
		"could not start":     {faults: noStart},
		"the list never ends": {faults: endless},
		"came twice":          {faults: endless, host: func(h *host.Host) { h.RejectsEndlessList = true }},
	} {
		r := s.run(t, func(r *rig) {
			catalogs := r.Catalogs(t.Context())
			assert.Contains(t, catalogs[0].Incomplete, says)
			assert.Empty(t, catalogs[1].Incomplete)
		})
		assert.Equal(t, says == "the list never ends", len(r.times(trace.Ready, "docs")) > 0, says)
	}
}

func TestPolicyAppliesAgainToAChangedToolList(t *testing.T) {
	r := setup{}.run(t, func(r *rig) {
		r.expect(trace.Error, "docs", "delete_all")
		r.expect(trace.OK, "docs", "unlock")
		assert.Equal(t, trace.Refused, r.Call(t.Context(), harness.Request{Server: "docs", Target: "delete_all"}).Outcome)
		assert.Contains(t, r.offered("docs"), "delete_all")
	})
	assert.Equal(t, 1, r.changes)

	r = setup{policy: "approval: {write: deny}"}.run(t, func(r *rig) {
		r.expect(trace.OK, "docs", "unlock")
		r.expect(trace.Denied, "docs", "delete_all")
		assert.NotContains(t, r.offered("docs"), "delete_all")
	})
	assert.Equal(t, []string{"unlock"}, r.arrivals())
}

func TestAHostMayIgnoreAChangedToolList(t *testing.T) {
	r := setup{host: func(h *host.Host) { h.IgnoresListChanged = true }}.run(t, func(r *rig) {
		r.expect(trace.OK, "docs", "unlock")
		r.expect(trace.Error, "docs", "delete_all")
		assert.Len(t, r.times(trace.Offered, "docs"), 1)
		r.Relist()
		assert.Contains(t, r.offered("docs"), "delete_all")
	})
	assert.Zero(t, r.changes)
}

func TestACatalogIsTheSameUntilItChanges(t *testing.T) {
	setup{}.run(t, func(r *rig) {
		first, current := r.Catalog(t.Context(), "docs")
		assert.True(t, current)
		r.expect(trace.OK, "docs", "search")
		again, _ := r.Catalog(t.Context(), "docs")
		assert.Same(t, first, again)

		r.expect(trace.OK, "docs", "unlock")
		changed, _ := r.Catalog(t.Context(), "docs")
		assert.Len(t, changed.Tools, len(first.Tools)+1)
	})
}
