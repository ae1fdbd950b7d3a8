package recorder

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mcpbench/mcpbench/internal/project"
)

const sparePrefix = "mcpbench-prune-"

// spareFolders is a variable so that a test can do without a full disk.
var spareFolders = func(database string) []string {
	state, _ := project.StateDir() // a user may have none
	return []string{filepath.Dir(database), state, os.TempDir(), memoryFolder}
}

// saveSpare returns the path of a compressed copy of what remains of a database.
func saveSpare(file *os.File, r remains) (string, error) {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // neither the level nor a buffer can fail
	_, _ = w.Write(r.image)
	_ = w.Close()
	database := file.Name()
	removeSpares(database)
	spare := writeSpare(database, packed.Bytes())
	if spare == "" && makeRoom(file, r, int64(packed.Len())) {
		spare = writeSpare(database, packed.Bytes())
	}
	if spare == "" {
		return "", fmt.Errorf("the disk is full, and the sessions that are to remain need a spare copy of %s while the file is rewritten"+
			"\n  hint: free that much space, or prune more", humanize.IBytes(uint64(packed.Len())))
	}
	return spare, nil
}

// makeRoom gives the disk back the payloads that are being deleted, if that frees enough.
func makeRoom(file *os.File, r remains, needed int64) bool {
	const forFolder = 16 << 10
	ranges, err := r.unneeded()
	if err != nil || len(ranges) == 0 || int64(len(ranges))*ranges[0].size < needed+forFolder {
		return false
	}
	syncPath(file.Name() + "-wal") // which may be what says that a page is unneeded
	for _, unneeded := range ranges {
		if release(file, unneeded) != nil {
			return false
		}
	}
	return file.Sync() == nil
}

// writeSpare returns the path of the copy, or nothing if no folder has room that lasts as long as the database.
func writeSpare(database string, packed []byte) string {
	for _, parent := range spareFolders(database) {
		if parent == "" || os.MkdirAll(parent, 0o700) != nil || inMemory(parent) && !inMemory(database) {
			continue
		}
		dir, err := os.MkdirTemp(parent, sparePrefixOf(database))
		if err != nil {
			continue
		}
		spare, err := filepath.Abs(filepath.Join(dir, "traces.db.gz"))
		if err == nil && len(notice(spare, nil)) <= noticeBytes && writeSynced(spare, packed) == nil {
			syncPath(dir)
			syncPath(parent)
			return spare
		}
		_ = os.RemoveAll(dir) // what it took is needed
	}
	return ""
}

// readSpare returns as much of an image as it can, whose digest the caller checks.
func readSpare(spare string) []byte {
	// A store may come from anyone, so its notice cannot name just any file.
	info, err := os.Stat(spare)
	if err != nil || !info.Mode().IsRegular() || !strings.HasPrefix(filepath.Base(filepath.Dir(spare)), sparePrefix) {
		return nil
	}
	packed, _ := os.ReadFile(spare)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil
	}
	image, _ := io.ReadAll(io.LimitReader(r, 4*mostShrunk)) // that bound is on an estimate
	return image
}

func sparePrefixOf(database string) string {
	sum := sha256.Sum256([]byte(database))
	return fmt.Sprintf("%s%x-", sparePrefix, sum[:8])
}

// removeSpares deletes the copies that crashes left of a database, which the
// caller has open and so knows to be whole. They may hold what it has since lost.
func removeSpares(database string) {
	prefix := sparePrefixOf(database)
	for _, parent := range spareFolders(database) {
		entries, _ := os.ReadDir(parent) // one that cannot be read was given none
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), prefix) {
				_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
			}
		}
	}
}

func writeSynced(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// syncPath does what it can: not every system syncs a folder.
func syncPath(path string) {
	if file, err := os.Open(path); err == nil {
		_, _ = file.Sync(), file.Close()
	}
}
