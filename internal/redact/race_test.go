//go:build race

package redact

// corpusStep takes a sample of a corpus, as the race detector is slow.
const corpusStep = 20
