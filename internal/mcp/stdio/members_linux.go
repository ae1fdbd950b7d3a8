package stdio

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// members reports whether a group that takes signals has a process that is
// alive, and one that is working. A zombie takes them too, until some init reaps it.
func members(group int) (alive, working bool) {
	const state, processGroup, threads = 0, 2, 17 // the fields after the name
	zombies := false
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // it may have just gone
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		switch {
		case len(fields) <= threads || fields[processGroup] != strconv.Itoa(group):
		case fields[state] == "Z" && fields[threads] == "1":
			zombies = true
		default:
			alive, working = true, working || fields[state] == "R"
		}
	}
	return alive || !zombies, working
}
