// Package testhome keeps tests away from the user's own files.
package testhome

import (
	"os"
	"testing"
)

// Wrap returns m with a throwaway folder for the home, and for the user's
// configuration and state. It fits goleak.VerifyTestMain.
func Wrap(m *testing.M) interface{ Run() int } { return isolated{m} }

type isolated struct{ m *testing.M }

func (i isolated) Run() int {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "USERPROFILE", "AppData", "LocalAppData"} {
		if err := os.Setenv(name, home); err != nil {
			panic(err)
		}
	}
	return i.m.Run()
}
