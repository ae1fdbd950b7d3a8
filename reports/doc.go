// Package reports draws what mcpbench found: on a terminal, as JSON, JUnit,
// Markdown and HTML, as GitHub annotations, and as OpenTelemetry data.
//
// Text from users and servers stays text in every format. It must be redacted
// before it comes here.
package reports
