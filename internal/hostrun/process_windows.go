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
	p.argv, _ = windows.DecomposeCommandLine(readText(handle, windows.ProcessCommandLineInformation))
	if len(p.argv) == 0 { // not every system tells more than the program
		p.argv = []string{readText(handle, windows.ProcessImageFileName), "(unknown)"}
	}
	return p, nil
}

// readText returns "" for what the system does not tell.
func readText(process windows.Handle, class int32) string {
	text := new(struct {
		windows.NTUnicodeString
		_ [32 << 10]uint16 // room for the longest command line
	})
	if windows.NtQueryInformationProcess(process, class, unsafe.Pointer(text), uint32(unsafe.Sizeof(*text)), nil) != nil {
		return ""
	}
	return text.String()
}
