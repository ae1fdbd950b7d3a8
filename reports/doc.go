// Package reports draws what mcpbench found: on a terminal, as JSON, JUnit,
// Markdown and HTML, as GitHub annotations, and as OpenTelemetry data.
//
// Text from users and servers stays text in every format. It must be redacted
// before it comes here.
//
// To draw what package scenarios returns, use [Scorecard], [JSON], [JUnit],
// [Markdown] or [HTML]. The other names serve the mcpbench command, and may change.
package reports
