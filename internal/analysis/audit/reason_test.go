package audit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
)

func TestAnOrdinaryRefusalGivesAReason(t *testing.T) {
	for _, text := range []string{"Could not find that order", "Bad id", "Not logged in", "HTTP 404", "The link has expired"} {
		assert.True(t, audit.GivesReason(text), text)
	}
	for _, text := range []string{"boom", "Something went wrong", "Error executing tool find: boom", "HTTP 500"} {
		assert.False(t, audit.GivesReason(text), text)
	}
}
