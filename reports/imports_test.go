package reports

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDrawingAResultLinksNoDatabaseTelemetryOrTokenizer(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	linked := strings.Fields(string(out))
	require.Contains(t, linked, "github.com/mcpbench/mcpbench/internal/result")
	for _, path := range linked {
		assert.NotRegexp(t, `sqlite|grpc|opentelemetry|tokenizer|mcpbench/(recorder|internal/config|internal/analysis)`, path)
	}
}
