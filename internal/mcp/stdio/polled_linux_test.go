package stdio

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestPolledInputIsReadToItsEndAndStaysBlocking(t *testing.T) {
	var pipe [2]int
	require.NoError(t, unix.Pipe2(pipe[:], unix.O_CLOEXEC))
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0) // as Node.js gives its children
	require.NoError(t, err)
	text := strings.Repeat("a line\n", 100_000)
	for name, ends := range map[string][2]int{"pipe": pipe, "socket": sockets} {
		r, w := os.NewFile(uintptr(ends[0]), name), os.NewFile(uintptr(ends[1]), name)
		in := Polled(r)
		require.IsType(t, polledFile{}, in, name)
		go func() {
			defer w.Close()
			_, _ = io.WriteString(w, text)
		}()
		read, err := io.ReadAll(in)
		require.NoError(t, err, name)
		assert.Len(t, read, len(text), name)

		flags, err := unix.FcntlInt(uintptr(ends[0]), unix.F_GETFL, 0)
		require.NoError(t, err, name)
		assert.Zero(t, flags&unix.O_NONBLOCK, name)
		require.NoError(t, r.Close())
	}
}

func TestPolledInputMayBeARegularFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "requests")
	require.NoError(t, os.WriteFile(path, []byte("a line\n"), 0o600))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	read, err := io.ReadAll(Polled(file))
	require.NoError(t, err)
	assert.Equal(t, "a line\n", string(read))
}
