package stdio

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Polled returns a reader of our standard input that waits in Go's poller. It
// is for a command that passes messages on to other goroutines: a read that
// blocks keeps its thread's processor, so they would wait for another thread to
// wake, and a small call through record or serve would take half as long again,
// or more. A server that answers as it reads is a little faster without it.
//
// The poller takes only files that do not block, and making an inherited one so
// would change it for every process that shares it. So the poller is given an
// epoll set that holds the file.
func Polled(in io.Reader) io.Reader {
	file, ok := in.(*os.File)
	if !ok {
		return in
	}
	set, err := epollSetOf(file)
	if err != nil { // as for a regular file, which is always ready
		return in
	}
	return polledFile{file, set}
}

func epollSetOf(file *os.File) (syscall.RawConn, error) {
	set, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	addErr := unix.EpollCtl(set, unix.EPOLL_CTL_ADD, int(file.Fd()), &unix.EpollEvent{Events: unix.EPOLLIN})
	if err := cmp.Or(addErr, unix.SetNonblock(set, true)); err != nil {
		return nil, errors.Join(err, unix.Close(set))
	}
	return os.NewFile(uintptr(set), "epoll").SyscallConn()
}

type polledFile struct {
	file *os.File
	set  syscall.RawConn
}

// Read leaves the waiting to the file if the poller fails.
func (p polledFile) Read(b []byte) (int, error) {
	_ = p.set.Read(func(set uintptr) (ready bool) {
		var events [1]unix.EpollEvent
		n, err := unix.EpollWait(int(set), events[:], 0)
		return n > 0 || err != nil
	})
	return p.file.Read(b)
}
