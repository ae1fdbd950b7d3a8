// Package spawn starts a user's program so that it gets its arguments as they are.
package spawn
