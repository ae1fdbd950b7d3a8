// Package watchdog cleans up after this program if it is killed, when no code
// of its own can run.
package watchdog
