// Package ordered has what package slices lacks for output that is the same on every run.
package ordered

import (
	"maps"
	"slices"
)

// Distinct returns each item of the lists once, in the order first seen.
func Distinct[T comparable](lists ...[]T) (distinct []T) {
	seen := map[T]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item] = true
			distinct = append(distinct, item)
		}
	}
	return distinct
}

// Keys returns the keys that are in either map, sorted.
func Keys[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}

// Head returns the first n items, or all if there are fewer, and how many are left.
func Head[T any](items []T, n int) (first []T, left int) {
	n = min(n, len(items))
	return items[:n], len(items) - n
}

// Percentile picks from one or more sorted samples by nearest rank, so it is
// always a value that was really measured.
func Percentile[T any](sorted []T, percent int) T { return sorted[(percent*len(sorted)+99)/100-1] }
