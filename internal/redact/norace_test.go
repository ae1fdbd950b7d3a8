//go:build !race

package redact

const corpusStep = 1
