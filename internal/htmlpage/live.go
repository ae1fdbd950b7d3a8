package htmlpage

import "fmt"

// Live returns a page that a server sends, with the content security policy to
// send with it. Its script lays out the reports' parts, and asks that server for the data.
func Live(style, script string) (page, policy string) {
	style, script = pageStyle+style, partsScript+callsScript+script
	page = fmt.Sprintf(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcpbench</title>
<link rel="icon" href="data:,">
<style>%s</style>
<body>
<noscript>This page needs JavaScript.</noscript>
<script>%s</script>
</html>
`, style, script)
	return page, fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'", sourceHash(style), sourceHash(script))
}
