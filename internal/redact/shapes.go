package redact

import "strings"

// A shape is a credential that shows what it is: one of the prefixes, then at
// least so many bytes of the class.
type shape struct {
	prefixes []string
	body     class
	least    int
}

var shapes = []shape{
	{[]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}, identifier, 20},        // GitHub
	{[]string{"glpat-", "gldt-", "glrt-", "glptt-"}, urlSafe | dot, 20},                      // GitLab
	{[]string{"sk-"}, urlSafe, 20},                                                           // OpenAI, Anthropic and others
	{[]string{"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"}, alnum, 16},          // Stripe
	{[]string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xapp-"}, urlSafe, 10},   // Slack
	{[]string{"AKIA", "ASIA"}, upper | digit, 16},                                            // AWS
	{[]string{"AIza", "GOCSPX-", "ya29."}, urlSafe, 28},                                      // Google
	{[]string{"npm_", "hf_", "gsk_", "r8_", "pplx-", "xai-", "ntn_", "secret_"}, alnum, 30},  // npm, model APIs, Notion
	{[]string{"pypi-", "dckr_pat_", "tvly-", "figd_", "sbp_", "sb_secret_"}, urlSafe, 24},    // PyPI, Docker, Tavily, Figma, Supabase
	{[]string{"lin_api_", "dop_v1_", "shpat_", "shpss_", "dapi", "glsa_"}, identifier, 32},   // Linear, DigitalOcean, Shopify, Databricks, Grafana
	{[]string{"SG.", "hvs.", "dp.pt.", "dp.st."}, urlSafe | dot, 40},                         // SendGrid, Vault, Doppler
	{[]string{"ATATT3", "sntrys_", "sntryu_", "AGE-SECRET-KEY-1"}, urlSafe | base64Sign, 40}, // Atlassian, Sentry, age
	{[]string{"hooks.slack.com/services/", "discord.com/api/webhooks/"}, urlSafe | base64Sign, 40},
	{prefixes: cues}, // these have no body, and a rule of their own
}

// Three shapes have rules of their own.
const (
	jwtPrefix    = "eyJ"
	pemPrefix    = "-----BEGIN "
	bearerPrefix = "Bearer "
)

// shape looks for a credential at i, and returns the place from which to go on, or i.
func (sc *scanner) shape(s string, i int, m mode) int {
	if m == allRules {
		sc.cue(s, i)
	}
	switch rest := s[i:]; {
	case strings.HasPrefix(rest, pemPrefix):
		return sc.privateKey(s, i)
	case at(s, i-1, alnum):
		return i
	case strings.HasPrefix(rest, jwtPrefix):
		return sc.jwt(s, i)
	case strings.HasPrefix(rest, bearerPrefix), strings.HasPrefix(rest, "bearer "):
		if m == allRules {
			sc.bearer(s, i+len(bearerPrefix))
		}
		return i
	}
	for _, sh := range shapes {
		for _, prefix := range sh.prefixes {
			if sh.body != 0 && s[i] == prefix[0] && strings.HasPrefix(s[i:], prefix) {
				return sc.prefixed(s, i, prefix, sh)
			}
		}
	}
	return i
}

func (sc *scanner) prefixed(s string, i int, prefix string, sh shape) int {
	const longest = 2048
	start := i + len(prefix)
	end := skip(s[:min(len(s), start+longest)], start, sh.body)
	body := strings.TrimRight(s[start:end], ".")
	// Names and examples, such as sk-learn-compatible-model or ghp_xxxx, are not keys.
	word := !some(body, digit) && !random(body) && (some(body, dash|underscore|dot) || !some(body, upper))
	if len(body) < sh.least || word || at(s, end, alnum) && end < start+longest || strings.Contains(body, marker) {
		return i
	}
	if strings.HasSuffix(prefix, "/") {
		i = start // the host of a webhook is no secret
	}
	sc.add(s, i, start+len(body), false)
	return start + len(body)
}

// jwt reads a signed token. The header alone is base64 JSON, as many cursors are.
func (sc *scanner) jwt(s string, i int) int {
	const shortestPart = 8
	if at(s, i-1, dash|underscore) && at(s, i-2, urlSafe) && skipBack(s, i, urlSafe) == i-maxName {
		return i // inside a long run that was read from its start
	}
	header := skip(s, i, urlSafe)
	if !has(s, header, '.') || header-i < shortestPart {
		return i
	}
	end := skip(s, header, urlSafe|dot)
	token := strings.TrimRight(s[i:end], ".")
	if strings.Count(token, ".") < 2 || len(token) < header-i+2*shortestPart || strings.Contains(token, marker) {
		return i
	}
	sc.add(s, i, i+len(token), false)
	return i + len(token)
}

func (sc *scanner) bearer(s string, start int) {
	const shortest = 6
	end := skip(s, start, urlSafe|dot|base64Sign)
	v := strings.TrimRight(s[start:end], ".")
	parameter := strings.Contains(strings.TrimRight(v, "="), "=") || has(s, end-1, '=') && at(s, end, quote) && at(s, end+1, alnum)
	if len(v) >= shortest && !parameter && (some(v, digit) || random(v) || len(v) >= 24 && !isVariable(v)) {
		sc.add(s, start, start+len(v), true)
	}
}

// privateKey reads a PEM block. One that was cut short ends with its base64.
func (sc *scanner) privateKey(s string, i int) int {
	const shortestBody = 16
	label := skip(s, i+len(pemPrefix), upper|digit|blank)
	if !strings.Contains(s[i:label], "PRIVATE KEY") || !strings.HasPrefix(s[label:], "-----") {
		return i
	}
	body := label + len("-----")
	within := s[body:min(len(s), body+maxValue)]
	if next := strings.Index(within, pemPrefix); next >= 0 {
		within = within[:next]
	}
	footer := "-----END " + s[i+len(pemPrefix):body]
	size := strings.Index(within, footer) + len(footer)
	if size < len(footer) {
		size = len(strings.TrimRight(within[:skip(within, 0, alnum|base64Sign|lineEnd)], "\r\n"))
	}
	for run, j := 0, 0; j < size; j++ {
		run++
		if !is(within[j], alnum|base64Sign) {
			run = 0
		}
		if run == shortestBody {
			sc.add(s, i, body+size, true)
			return body + size
		}
	}
	return i
}
