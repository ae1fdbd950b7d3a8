package hostrun

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
)

// system tells apart the machines, boots and containers that may share a store.
func system() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return string(boot) + namespace
}

// readSelf does not use this process's id, which /proc may number otherwise.
func readSelf() (process, error) { return readFolder("/proc/self") }

func readProcess(id int) (process, error) {
	p, err := readFolder("/proc/" + strconv.Itoa(id))
	p.id = id
	return p, err
}

func readFolder(dir string) (p process, err error) {
	stat, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return p, err
	}
	// The fields are counted from the name, which may hold any character.
	const parentField, startField = 1, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startField {
		return p, errors.ErrUnsupported
	}
	p.parent, _ = strconv.Atoi(fields[parentField])
	p.started, err = strconv.ParseInt(fields[startField], 10, 64)
	// A process may keep these two to itself.
	command, _ := os.ReadFile(dir + "/cmdline")
	p.argv = strings.Split(strings.TrimRight(string(command), "\x00"), "\x00")
	p.input, _ = os.Readlink(dir + "/fd/0")
	return p, err
}
