//go:build !linux

package sandbox

import "errors"

func enforceable() error { return errors.New("confinement needs Linux") }

func execConfined(folders, []string) error { return enforceable() }
