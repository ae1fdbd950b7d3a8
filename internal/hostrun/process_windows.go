package hostrun

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// system is empty, since a start is a time of day to the microsecond.
func system() string { return "" }

func readSelf() (process, error) { return readProcess(os.Getpid()) }

func readProcess(id int) (process, error) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(id))
	if err != nil {
		return process{}, err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // it was only read
	var basic windows.PROCESS_BASIC_INFORMATION
	err = windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
	if err != nil {
		return process{}, err
	}
	var created, unused windows.Filetime
	if err := windows.GetProcessTimes(handle, &created, &unused, &unused, &unused); err != nil {
		return process{}, err
	}
	p := process{id: id, parent: int(basic.InheritedFromUniqueProcessId), started: created.Nanoseconds()}
	command := new(struct {
		windows.NTUnicodeString
		_ [32 << 10]uint16 // room for the longest command line
	})
	if windows.NtQueryInformationProcess(handle, windows.ProcessCommandLineInformation, unsafe.Pointer(command), uint32(unsafe.Sizeof(*command)), nil) == nil {
		p.argv, _ = windows.DecomposeCommandLine(command.String())
	}
	return p, nil
}
