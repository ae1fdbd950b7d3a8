package recorder

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"

	"github.com/mcpbench/mcpbench/internal/project"
)

// Writing an image over a database is no single step. So a spare copy of the
// image is made first, and until the last write the file starts with a notice
// that names it. Whoever opens the store after a crash finishes the job.
const (
	noticeStart = "mcpbench prune is rewriting this file from:\n"
	sparePrefix = "mcpbench-prune-"
	// noticeBytes is a sector, which a disk writes whole or not at all.
	noticeBytes = 512
)

func notice(spare string, image []byte) string {
	return fmt.Sprintf("%s%s\n%x\n", noticeStart, spare, sha256.Sum256(image))
}

// overwrite replaces a database and its WAL. It does without a spare copy only
// if no session is to remain.
func overwrite(file *os.File, image []byte, keepsAny bool) error {
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(ignored)
	removeSpares(file.Name())
	spare := saveSpare(file.Name(), image)
	if spare == "" && keepsAny {
		return fmt.Errorf("the disk is full, and the sessions that are to remain need a spare copy of %s while the file is rewritten"+
			"\n  hint: free that much space, or set TMPDIR to a folder on another disk, or prune all", humanize.IBytes(uint64(len(image))))
	}
	return replaceBytes(file, image, spare)
}

// spareFolders is a variable so that a test can do without a full disk.
var spareFolders = func(database string) []string {
	state, _ := project.StateDir() // a user may have none
	return []string{filepath.Dir(database), state, os.TempDir()}
}

// saveSpare returns the path of a copy of image that will last as well as the
// database would, or nothing if no folder has room.
func saveSpare(database string, image []byte) string {
	for _, parent := range spareFolders(database) {
		if parent == "" || os.MkdirAll(parent, 0o700) != nil || inMemory(parent) && !inMemory(database) {
			continue
		}
		dir, err := os.MkdirTemp(parent, sparePrefixOf(database))
		if err != nil {
			continue
		}
		spare, err := filepath.Abs(filepath.Join(dir, "traces.db"))
		if err == nil && len(notice(spare, nil)) <= noticeBytes && writeSynced(spare, image) == nil {
			return spare
		}
		_ = os.RemoveAll(dir) // what it took is needed
	}
	return ""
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
	err = errors.Join(err, file.Sync(), file.Close())
	for _, folder := range []string{filepath.Dir(path), filepath.Dir(filepath.Dir(path))} {
		if dir, err := os.Open(folder); err == nil {
			_, _ = dir.Sync(), dir.Close() // not every system syncs a folder
		}
	}
	return err
}

// replaceBytes puts an image in the place of a database, and then removes its spare copy.
func replaceBytes(file *os.File, image []byte, spare string) error {
	for _, step := range replacementSteps(file, image, spare) {
		if err := step(); err != nil {
			return fmt.Errorf("%w\n  hint: free some space, and the next command finishes the prune", err)
		}
	}
	if spare == "" {
		return nil
	}
	return os.RemoveAll(filepath.Dir(spare))
}

// replacementSteps may be cut short after any step, or inside one.
func replacementSteps(file *os.File, image []byte, spare string) []func() error {
	// Writing in place keeps the file's blocks, which another program might take.
	// Only a file system that never writes in place needs them given up first.
	write := func(data []byte, at int64) error {
		_, err := file.WriteAt(data, at)
		if err != nil && file.Truncate(max(at, noticeBytes)) == nil {
			_, err = file.WriteAt(data, at)
		}
		return errors.Join(err, file.Sync())
	}
	return []func() error{
		func() error { return write(fmt.Appendf(nil, "%-*s", noticeBytes, notice(spare, image)), 0) },
		func() error { return emptyFile(file.Name() + "-wal") },
		func() error { return file.Truncate(int64(len(image))) },
		func() error { return write(image[noticeBytes:], noticeBytes) },
		func() error {
			_, err := file.WriteAt(image[:noticeBytes], 0)
			return errors.Join(err, file.Sync())
		},
	}
}

func emptyFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// finishOverwrite mends a file that SQLite cannot read, if that comes of a prune that was cut short.
func finishOverwrite(path string) error {
	if !strings.HasPrefix(firstSector(path), noticeStart) {
		return nil
	}
	lock := flock.New(path+"-mend", flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer os.Remove(lock.Path())
	defer lock.Close()
	found := firstSector(path)
	rest, unfinished := strings.CutPrefix(found, noticeStart)
	if !unfinished { // another process was first
		return nil
	}
	spare, _, _ := strings.Cut(rest, "\n")
	if spare == "" { // no session was to remain
		return errors.Join(emptyFile(path+"-wal"), emptyFile(path))
	}
	// A store may come from anyone, so its notice cannot name just any file.
	var image []byte
	if info, err := os.Stat(spare); err == nil && info.Mode().IsRegular() && strings.HasPrefix(filepath.Base(filepath.Dir(spare)), sparePrefix) {
		image, _ = os.ReadFile(spare) // its digest is checked
	}
	if len(image) < noticeBytes || !strings.HasPrefix(found, notice(spare, image)) {
		return fmt.Errorf("a prune was cut short, and its copy of the sessions that were to remain is missing or changed: %q", spare)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return replaceBytes(file, image, spare)
}

func firstSector(path string) string {
	var sector bytes.Buffer
	if file, err := os.Open(path); err == nil {
		_, _ = io.CopyN(&sector, file, noticeBytes) // a shorter file has no notice
		_ = file.Close()
	}
	return sector.String()
}
