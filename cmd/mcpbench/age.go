package main

import (
	"errors"
	"strings"
	"time"
)

// An ageFlag is a time in the past, given as an age such as 90m, 3d or 2w, or as a date.
type ageFlag struct {
	at   time.Time
	text string
}

func (f *ageFlag) String() string { return f.text }

func (*ageFlag) Type() string { return "AGE" }

func (f *ageFlag) Set(text string) error {
	f.text = strings.TrimSpace(text)
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if at, err := time.ParseInLocation(layout, f.text, time.Local); err == nil {
			f.at = at
			return nil
		}
	}
	age, times := f.text, time.Duration(1)
	for unit, hours := range map[string]time.Duration{"d": 24, "w": 7 * 24} {
		if number, ok := strings.CutSuffix(f.text, unit); ok && strings.Trim(number, "0123456789.") == "" {
			age, times = number+"h", hours
		}
	}
	const century = 100 * 365 * 24 * time.Hour
	d, err := time.ParseDuration(age)
	if err != nil || d < 0 {
		return errors.New("use an age such as 90m, 3d or 2w, or a date such as 2027-01-31")
	}
	f.at = time.Now().Add(-min(d, century/times) * times)
	return nil
}
