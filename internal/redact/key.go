package redact

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/mcpbench/mcpbench/internal/project"
)

const (
	keyFile = "redaction.key"
	keySize = 32
)

// userKey returns the key of this user's placeholders. Without a state folder
// to keep it in, placeholders are as safe, but stable only within the process.
func userKey() []byte {
	if dir, err := project.StateDir(); err == nil {
		if key, err := loadKey(dir); err == nil && len(key) >= keySize {
			return key
		}
	}
	return processKey()
}

var processKey = sync.OnceValue(randomKey)

func randomKey() []byte {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // it never fails
	return key
}

// loadKey reads the key in dir, making it if there is none. A link publishes
// the whole file or fails, so of processes that race, all get the winner's key.
func loadKey(dir string) ([]byte, error) {
	path := filepath.Join(dir, keyFile)
	if key, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	draft, err := os.CreateTemp(dir, keyFile+".*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(randomKey())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return nil, err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}
