package hostrun

import (
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// system is empty, since a start is a time of day to the microsecond.
func system() string { return "" }

func readSelf() (process, error) { return readProcess(os.Getpid()) }

func readProcess(id int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil {
		return process{}, err
	}
	p := process{id: id, parent: int(info.Eproc.Ppid), started: info.Proc.P_starttime.Nano()}
	// The number of arguments, the program's path, padding, and then the arguments.
	if raw, err := unix.SysctlRaw("kern.procargs2", id); err == nil && len(raw) > 4 {
		_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
		words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
		p.argv = words[:min(len(words), int(binary.NativeEndian.Uint32(raw)))]
	}
	return p, nil
}
