package redact

import "iter"

// Locate yields the offset and the value of each secret in JSON or text, in order.
func (r *Redactor) Locate(jsonOrText string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, s := range merge(jsonOrText, r.find(jsonOrText, (*scanner).document)) {
			if !yield(s.start, s.value) {
				return
			}
		}
	}
}
