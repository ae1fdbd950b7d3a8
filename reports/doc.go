// Package reports writes what package scenarios returns: as a [Scorecard] for a
// terminal, as [JSON], [JUnit], [Markdown] or [HTML], and as GitHub [Annotations].
//
// Text from users and servers stays text in every format. It must be redacted
// before it comes here.
package reports
