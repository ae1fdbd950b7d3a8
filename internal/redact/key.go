package redact

import (
	"crypto/rand"
	"sync"

	"github.com/mcpbench/mcpbench/internal/project"
)

// userKey returns the key of this user's placeholders. Without a state folder
// to keep it in, placeholders are as safe, but stable only within the process.
func userKey() []byte {
	if key, err := project.Key("redaction.key"); err == nil {
		return key
	}
	return processKey()
}

var processKey = sync.OnceValue(func() []byte { return []byte(rand.Text()) })
