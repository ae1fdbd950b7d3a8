package view

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/diag"
)

func TestErrorsAreRedactedEscapedAndCutShort(t *testing.T) {
	errs := []error{
		diag.Pos{File: "a.yaml", Line: 2, Source: "  token: hunter2"}.Errorf("bad \x1b[2J").Hintf("not hunter2"),
		fmt.Errorf("both %w and %w", errors.New("hunter2"), errors.New("more\n::error::x")),
	}
	for range 30 {
		errs = append(errs, errors.Join(errors.New("again")))
	}
	var b strings.Builder
	require.NoError(t, Error(&b, "x: ", errors.Join(errs...), strings.NewReplacer("hunter2", "[hidden]").Replace))
	assert.Equal(t, `x: a.yaml:2: bad \x1b[2J
  2 | token: [hidden]
  hint: not [hidden]
x: both [hidden] and more
:\x3aerror::x
`+strings.Repeat("x: again\n", 18)+"x: and 12 more errors\n", b.String())
}
