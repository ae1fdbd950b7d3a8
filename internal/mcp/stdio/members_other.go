//go:build unix && !linux

package stdio

// members reports whether a group that takes signals has a process that is
// alive, and one that is known to be working. Here a zombie takes none.
func members(int) (alive, working bool) { return true, false }
