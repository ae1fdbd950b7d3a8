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

	"github.com/gofrs/flock"
)

// Writing an image over a database is no single step. So a spare copy of the
// image is made first, and until the last write the file starts with a notice
// that names it. Whoever opens the store after a crash finishes the job.
const (
	noticeStart = "mcpbench prune is rewriting this file from:\n"
	// noticeBytes is a sector, which a disk writes whole or not at all.
	noticeBytes = 512
)

func notice(spare string, image []byte) string {
	return fmt.Sprintf("%s%s\n%x\n", noticeStart, spare, sha256.Sum256(image))
}

// overwrite replaces a database and its WAL. It does without a spare copy only
// if no session is to remain.
func overwrite(file *os.File, r remains) error {
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(ignored)
	spare, err := saveSpare(file, r)
	if err != nil && r.keepsAny {
		return err
	}
	return replaceBytes(file, r.image, spare)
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
	image := readSpare(spare)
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
