//go:build !linux && !darwin && !windows

package hostrun

import "errors"

func system() string { return "" }

func readSelf() (process, error) { return process{}, errors.ErrUnsupported }

func readProcess(int) (process, error) { return process{}, errors.ErrUnsupported }
