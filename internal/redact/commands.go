package redact

import "strings"

// passwordFlags gives, for a flag of one letter, the programs that take a password with it.
var passwordFlags = map[byte][]string{
	'p': {"mysql", "mariadb", "mongo", " login ", "sshpass", "useradd", "usermod", "7z", "rar "},
	'P': {"sqlcmd", "bcp ", "isql", "zip ", "_pub ", "_sub ", "ipmitool", "ssh-keygen"},
	'a': {"redis-cli", "valkey-cli"},
	'w': {"ldap", "-password "},
	'k': {"openssl"},
	'N': {"ssh-keygen"},
	'c': {"snmp"},
	'A': {"snmp"},
	'X': {"snmp"},
}

// flag reads the value of the flag whose dash is at i.
func (sc *scanner) flag(s string, i int) int {
	if i > 0 && !at(s, i-1, space|quote) || !at(s, i+1, letter|dash) {
		return i
	}
	end := skip(s, i, urlSafe)
	name := s[i:end]
	if strings.HasPrefix(s[end:], " pass:") { // OpenSSL's
		start, end := shellWord(s, end+len(" pass:"))
		sc.keyed(s, start, end, password, quoted)
		return end
	}
	if has(s, end, ' ') && !at(s, end+1, dash|blank) {
		if k := sc.rules.flagKind(name); k.secret() {
			return max(i, sc.valueOf(s, end+1, pair{name: name, kind: k, sign: ' '}))
		}
	}
	switch {
	case equalsAnyFold(name, "-u", "--user", "--proxy-user", "--creds") || name == "-a":
		sc.userAndPassword(s, i, end+1)
	case strings.HasPrefix(name, "-U") && has(s, end, '%'): // Samba's
		sc.userAndPassword(s, i, i+len("-U"))
	}
	if programs := passwordFlags[s[i+1]]; programs != nil {
		sc.shortFlag(s, i, programs)
	}
	return i
}

// flagKind classes an argument that is a flag with no value of its own.
func (c *compiled) flagKind(arg string) kind {
	if !has(arg, 0, '-') || !only(arg, urlSafe) {
		return ordinary
	}
	name := strings.TrimLeft(arg, "-")
	switch first, _, _ := strings.Cut(name, "-"); first {
	case "no", "skip", "disable", "enable", "use", "with", "without", "ask", "require", "show", "allow":
		return ordinary // a switch
	}
	return c.launchKind(name)
}

// launchKind classes the name of a flag or a header, where a token is one that grants access.
func (c *compiled) launchKind(name string) kind {
	k := c.kind(name)
	if k == token && hasSuffixFold(name, "token") {
		return credential
	}
	return k
}

// commandBefore returns the text of the command in which i lies, up to i.
func commandBefore(s string, i int) string {
	start := i
	for ; start > max(0, i-longestCode); start-- {
		c := s[start-1]
		if c == '\n' && !strings.HasSuffix(strings.TrimSuffix(s[:start-1], "\r"), `\`) || (c == '|' || c == ';' || c == '&') && at(s, start, blank) {
			break
		}
	}
	return s[start:i]
}

// shellWord returns the argument that starts at i, without its quotes.
func shellWord(s string, i int) (start, end int) {
	s = s[:min(len(s), i+4*longestCode)]
	if i >= len(s) {
		return len(s), len(s)
	}
	if end := stringEnd(s, i+1, s[i]); is(s[i], quote) && end < len(s) && !some(s[i:end], lineEnd) {
		return i + 1, end
	}
	return i, until(s, i, space|quote)
}

// shortFlag reads the password after a flag of one letter, whose dash is at i.
func (sc *scanner) shortFlag(s string, i int, programs []string) {
	value := i + len("-p")
	attached := !at(s, value, blank)
	start, end := shellWord(s, skip(s, value, blank))
	v := s[start:end]
	if has(v, 0, '-') || attached && s[i+1] != 'p' || strings.Contains(v, ":") && at(v, 0, digit) {
		return // another flag, or ports
	}
	command := commandBefore(s, i) + " "
	isMySQL := containsAny(command, "mysql", "mariadb")
	switch known := containsAny(command, programs...) && !containsAny(command, "docker run", "mkdir"); {
	case known && (attached == (isMySQL && s[i+1] == 'p') || gradeOf(v) >= strong):
		sc.keyed(s, start, end, password, quoted)
	case (s[i+1]|0x20 == 'p' || s[i+1] == 'w') && containsAny(command, " -u", " -U", " -D ", " --user") && !mayBeCode(v):
		sc.keyed(s, start, end, password, nearby)
	}
}

// userAndPassword reads user:password at value, after the flag at i.
func (sc *scanner) userAndPassword(s string, i, value int) {
	start, end := shellWord(s, value)
	signs := ":"
	if s[i+1] == 'U' {
		signs = ":%"
	}
	colon := start + strings.IndexAny(s[start:end], signs)
	if colon < start || only(s[start:colon], digit) && colon > start || strings.HasPrefix(s[colon:], "://") {
		return // not docker's uid:gid
	}
	in := nearby
	if containsAny(commandBefore(s, i), "curl", "smbclient") {
		in = quoted
	}
	found := sc.keyed(s, colon+1, end, password, in)
	if !found && !HasPlaceholder(s[start:end]) {
		sc.keyed(s, start, colon, possible, quoted) // a key in the user's place
	}
}

// piped reads what "echo ", which ends at i, gives to a command that takes a secret.
func (sc *scanner) piped(s string, i int) {
	if strings.HasPrefix(s[i:], "-n ") || strings.HasPrefix(s[i:], "-e ") {
		i += len("-n ")
	}
	start, end := shellWord(s, i)
	next := skip(s, skip(s, end, quote), blank)
	if !has(s, next, '|') && !has(s, next, '>') {
		return
	}
	command := s[next:until(s[:min(len(s), next+longestCode)], next, lineEnd)]
	if strings.Contains(command, "chpasswd") {
		sc.keyed(s, min(index(s[:end], start, ':')+1, end), end, password, quoted)
	} else if !strings.Contains(strings.TrimRight(s[start:end], "="), "=") && !some(s[start:end], blank) &&
		containsAny(command, "pass", "secret", "token", "login", "sudo -S", "base64", "kinit") {
		sc.keyed(s, start, end, password, nearby)
	}
}
