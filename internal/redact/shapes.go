package redact

import "strings"

// A shape is a credential that shows what it is: one of the prefixes, then at
// least so many bytes of the class.
type shape struct {
	prefixes string
	body     class
	least    int
	// weak marks prefixes that names have too, so that the body must be random.
	weak bool
	// before is the class of a part that comes before the prefix, if one may.
	before class
	dots   int
}

const (
	base64Body = urlSafe | base64Sign
	hashBody   = alnum | dot | base64Sign | hashSign
)

var shapes = []shape{
	{prefixes: "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", body: identifier, least: 20},                            // GitHub
	{prefixes: "glpat- gldt- glrt- glptt- glcbt- gloas- glagent- GR1348941", body: urlSafe | dot, least: 20},   // GitLab
	{prefixes: "sk-", body: urlSafe, least: 20},                                                                // OpenAI, Anthropic and others
	{prefixes: "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", body: alnum | base64Sign, least: 16},              // Stripe
	{prefixes: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxd- xoxe- xapp-", body: urlSafe, least: 10},              // Slack
	{prefixes: "AKIA ASIA", body: upper | digit, least: 16},                                                    // AWS
	{prefixes: "AIza GOCSPX-", body: urlSafe, least: 24},                                                       // Google
	{prefixes: "npm_ hf_ gsk_ r8_ pplx- xai- ntn_ secret_", body: alnum, least: 30},                            // npm, model APIs, Notion
	{prefixes: "pypi- dckr_pat_ tvly- figd_ sbp_ sb_secret_", body: urlSafe, least: 24},                        // PyPI, Docker, Tavily, Figma, Supabase
	{prefixes: "lin_api_ dop_v1_ doo_v1_ shpat_ shpss_ shpca_ shppa_ dapi glsa_", body: identifier, least: 32}, // Linear, DigitalOcean, Shopify, Databricks, Grafana
	{prefixes: "SG. ya29. dp.pt. dp.st. dp.sa. dp.ct.", body: urlSafe | dot, least: 28},                        // SendGrid, Google, Doppler
	{prefixes: "ATATT3 ATCTT3 sntrys_ sntryu_ AGE-SECRET-KEY-1", body: base64Body, least: 40},                  // Atlassian, Sentry, age
	{prefixes: "hooks.slack.com/services/", body: base64Body, least: 40},
	// Other vendors' keys.
	{weak: true, body: urlSafe | dot, least: 20, prefixes: `hvs. hvb. 1//0 sl.B sl.u. PMAK- NRAK- NRII- pul- nvapi- lsv2_ pcsk_ csk-
		xkeysib- xsmtpsib- sq0atp- sq0csp- rubygems_ CLOJARS_ pscale_ tskey- nfp_ rnd_ fo1_ HRKU- bkua_ CCIPAT_ sqp_ squ_ sqa_ AKCp ATBB
		phx_ npg_ napi_ dt0c01. ntfy_ jina_ CFPAT- pat-na1- pat-eu1- sha256~ LTAI AVNS_ tfp_ sgp_ wandb_ rpa_ vcp_ re_ fc- md5 sk.eyJ SWMTKN-1- cmVmdGtu`},
	{weak: true, body: base64Body, least: 40, prefixes: "glc_ ops_ fm2_ EAAA EAAB EAAC EAAD EAAG ABSK IQoJb3Jp FwoGZXIv"},
	{weak: true, body: urlSafe | dot, least: 56, dots: 2, prefixes: "MTA MTE MTI MTM MTQ"}, // Discord
	// Keys that have their mark in the middle: of Telegram, Azure, Terraform and Mailchimp.
	{weak: true, before: digit, body: urlSafe, least: 32, prefixes: ":AAE :AAF :AAG :AAH"},
	{weak: true, before: urlSafe | dot, body: urlSafe | dot | symbol, least: 30, prefixes: "7Q~ 8Q~ .atlasv1."},
	{weak: true, before: alnum, body: alnum, least: 20, prefixes: "JQQJ99"},
	{weak: true, before: hexDigit, body: digit, prefixes: "-us1 -us2 -us3 -us4 -us5 -us6 -us7 -us8 -us9"},
	// Any vendor's key that says what it is.
	{weak: true, before: identifier, body: urlSafe, least: 20, prefixes: "sk_ key_ key- api_ pat_ token_ secret_ _live_"},
	// Hashes of passwords.
	{weak: true, body: hashBody, least: 20, prefixes: `$2a$ $2b$ $2y$ $apr1$ $1$ $5$ $6$ $y$ $P$ $argon2 $scrypt$ pbkdf2_sha256$
		{SHA} {SSHA} {SSHA512}`},
	{weak: true, body: hashBody | colon, least: 20, prefixes: "pbkdf2:sha256: scrypt:32768: SCRAM-SHA-256$"},
}

// prefixed reads a credential whose prefix stands at i, and returns its end or i.
func (sc *scanner) prefixed(s string, i int, prefix string, sh *shape, done *progress) int {
	const longest, shortestKey = 2048, 20
	start, from := skipBack(s, i, sh.before), i+len(prefix)
	if at(s, start-1, alnum) && is(s[start], alnum) && sh.before != digit || sh == done.shape && i < done.run {
		return i
	}
	end := skip(s[:min(len(s), from+longest)], from, sh.body)
	body := strings.TrimRight(s[from:end], ".,")
	if sh.body == hashBody {
		body = strings.TrimRight(s[from:end], ",")
	}
	key := s[start : from+len(body)]
	if len(body) < sh.least || len(key) < shortestKey && sh.weak || at(s, end, alnum) && end < from+longest || strings.Contains(key, marker) ||
		count(body, dot) < sh.dots || isStandIn(key) || !sh.fits(s, start, i, from, end) {
		if end-from > longestCode {
			done.run, done.shape = end, sh
		}
		return i
	}
	if strings.HasSuffix(prefix, "/") {
		start = from // the host of a webhook is no secret
	}
	sc.add(s, start, from+len(body), false)
	if sh.body == upper|digit {
		sc.secretAccessKey(s, end)
	}
	return from + len(body)
}

// fits tells a key from a name or an example, such as sk-learn-compatible-model.
// Its prefix is s[prefix:body].
func (sh *shape) fits(s string, start, prefix, body, end int) bool {
	text := s[body:end]
	switch {
	case !sh.weak:
		return some(text, digit) || isRandom(text) || some(text, upper) && !some(text, dash|underscore|dot)
	case sh.before == hexDigit:
		return prefix-start == 32
	case sh.before == identifier:
		run := text[skipBack(text, len(text), alnum):]
		inPath := at(s, start-1, dash|dot|base64Sign) && s[start-1] != '=' || at(s, end, dot)
		return !inPath && isVendor(s[start:prefix], s[prefix]) && len(run) >= sh.least && some(run, digit) && isRandom(run)
	case sh.body == base64Body, sh.before == 0 && at(s, body-1, alnum):
		// Any long base64 holds these prefixes somewhere.
		startsValue := has(s, start-1, '=') || at(s, start-1, lineEnd) && body-prefix > gram
		return (startsValue || !at(s, start-1, base64Body|lineEnd)) && isRandom(text)
	}
	return isRandom(text)
}

// isVendor reports whether text, which the byte next follows, may open a key:
// it is short, and does not say that the rest is public or an id.
func isVendor(text string, next byte) bool {
	name, joined := strings.CutSuffix(text, "_")
	return text == "" || (joined || next == '_') && len(name) <= 8 && only(name, lower) &&
		!equalsAnyFold(name, "pk", "cs") && !termOf(name).is(looksUp|public|paging)
}

// secretAccessKey reads the other half of an AWS key, if that follows the id which ends at i.
func (sc *scanner) secretAccessKey(s string, i int) {
	const size, farthest = 40, 80
	for range 4 { // a date or a status may stand between
		start := until(s[:min(len(s), i+farthest)], i, alnum)
		i = skip(s[:min(len(s), start+farthest)], start, alnum|dash|base64Sign)
		if v := s[start:i]; len(v) == size && isRandom(v) && some(v, upper) && !strings.Contains(v, "=") {
			sc.add(s, start, i, true)
		}
	}
}

// jwt reads a signed token. The header alone is base64 JSON, as many cursors are.
func (sc *scanner) jwt(s string, i int) int {
	const shortestPart = 8
	if at(s, i-1, alnum) || at(s, i-1, dash|underscore) && at(s, i-2, urlSafe) && skipBack(s, i, urlSafe) == i-maxName {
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

// bearer reads the credential after a scheme such as "Bearer ", which ends at start.
func (sc *scanner) bearer(s string, start int) {
	const shortest = 6
	end := skip(s, start, urlSafe|dot|base64Sign)
	v := strings.TrimRight(s[start:end], ".")
	switch {
	case len(v) < shortest || isParameter(s, start):
	case s[start-2] == 'c': // "Basic" is also a word
		if _, ok := passwordInBase64(v); ok {
			sc.add(s, start, start+len(v), true)
		}
	default:
		sc.keyed(s, start, start+len(v), token, quoted)
	}
}

// isKeyMember reports whether a name is that of a private member of a JSON Web Key, whose value starts at i.
func isKeyMember(s, name string, i int) bool {
	const shortest, longestKey = 20, 4 << 10
	switch name {
	case "d", "p", "q", "dp", "dq", "qi", "k":
		i = skip(s, i, quote|blank)
		return skip(s[:min(len(s), i+shortest)], i, urlSafe) == i+shortest && strings.Contains(s[max(0, i-longestKey):min(len(s), i+longestKey)], "kty")
	}
	return false
}
