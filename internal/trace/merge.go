package trace

import (
	"cmp"
	"fmt"
	"slices"
)

// Merge lays sessions of one origin on one timeline, as when each server of a
// host had a recorder of its own.
func Merge(traces []*Trace) (*Trace, error) {
	if len(traces) == 1 {
		return traces[0], nil
	}
	first := slices.MinFunc(traces, func(a, b *Trace) int { return a.Started.Compare(b.Started) })
	merged := &Trace{Session: Session{Origin: first.Origin, Started: first.Started, Simulated: first.Simulated}}
	conns := 0
	for _, t := range traces {
		if t.Origin != first.Origin {
			return nil, fmt.Errorf("sessions made by %s and by %s cannot be read as one", first.Origin, t.Origin)
		}
		offset, base := t.Started.Sub(first.Started), conns
		merged.Duration = max(merged.Duration, offset+t.Duration)
		merged.Incomplete = cmp.Or(merged.Incomplete, t.Incomplete)
		merged.Redacted, merged.Summary = merged.Redacted || t.Redacted, merged.Summary || t.Summary
		for _, e := range t.Events {
			e.At += offset
			if e.Conn != 0 {
				e.Conn += base
				conns = max(conns, e.Conn)
			}
			if e.Call != nil {
				call := *e.Call
				call.Conn, call.Start, call.End = e.Conn, call.Start+offset, call.End+offset
				e.Call = &call
			}
			merged.Events = append(merged.Events, e)
		}
	}
	slices.SortStableFunc(merged.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	return merged, nil
}
