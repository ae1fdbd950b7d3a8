package generated

import (
	"cmp"
	"slices"
	"strings"
)

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdef"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isAlnum(c byte) bool { return isDigit(c) || isUpper(c) || 'a' <= c && c <= 'z' }
func inWord(c byte) bool  { return isAlnum(c) || c == '-' || c == '_' }

func only(text, chars string) bool { return text != "" && strings.Trim(text, chars) == "" }

// span returns the end of the run of bytes, from i on, that in accepts.
func span(text string, i int, in func(byte) bool) int {
	for i < len(text) && in(text[i]) {
		i++
	}
	return i
}

// parts returns the runs of letters and digits.
func parts(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r > 'z' || !isAlnum(byte(r)) })
}

// among reports whether a list, with spaces between its words, has the word.
func among(list, word string) bool {
	for listed := range strings.SplitSeq(list, " ") {
		if listed == word {
			return true
		}
	}
	return false
}

// A name is the words of a key or of a tool's name, in lower case.
type name []string

func nameOf(text string) (n name) {
	for _, part := range parts(strings.Replace(text, "IDs", "Ids", 1)) {
		start := 0
		for i := 1; i <= len(part); i++ {
			if i == len(part) || isUpper(part[i]) && !isUpper(part[i-1]) {
				n, start = append(n, strings.ToLower(part[start:i])), i
			}
		}
	}
	return n
}

func (n name) has(list string) bool {
	return slices.ContainsFunc(n, func(word string) bool { return among(list, word) })
}

// last returns the last word in the singular, or the one so many before it.
func (n name) last(before int) string {
	if before >= len(n) {
		return ""
	}
	word := n[len(n)-1-before]
	if stem, ok := strings.CutSuffix(word, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimSuffix(word, "s")
}

func (n name) mentions(noun string) bool {
	for i := range n {
		if n.last(i) == noun {
			return true
		}
	}
	return false
}

// onlyReads reports whether a tool's name says that it makes nothing, wherever its verb stands: github_get_user.
func (n name) onlyReads() bool {
	return n[:min(1, len(n))].has(readingVerbs) && !n.has("or") || n.has(readingVerbs) && !n.has(makingVerbs+" to append push put post send submit run execute")
}

// The words that say what a value is.
const (
	idWords      = "id uuid guid uid oid pk identifier"
	handleWords  = "number key slug code handle ref reference token cursor nonce etag commit revision ticket session confirmation booking receipt"
	cursorWords  = "cursor token next continuation"
	digestWords  = "hash sha sha1 sha256 sha512 md5 checksum digest crc crc32 color colour hex"
	momentWords  = "at time timestamp ts date epoch mtime ctime atime exp iat expires expiry reset resets " + eventWords
	eventWords   = "created updated modified generated closed deleted completed started finished edited opened added saved now today"
	plannedWords = "due deadline birth birthday scheduled start end from until starts ends begins " +
		"departure departs arrival arrives appointment remind reminder"
	amountWords = "amount balance total sum price cost credit score stock quantity count size year"
	// attributeWords name what any thing may have, as the singular of a name gives them.
	attributeWords = "statu state priority title description assignee"
	elapsedWords   = "elapsed took latency uptime"
	// relationWords name another thing of the same kind, and wrapperWords nothing at all.
	relationWords = "parent child source target from to other related new old next previous blocker duplicate"
	wrapperWords  = "content text result data item json value record row entry message"
	// A call makes its own one of these, whatever its tool is called.
	perCallWords = "request trace span correlation run job session transaction event"
	makingVerbs  = "create created new add added generate generated login auth authenticate start started begin open opened " +
		"register registered refresh rotate insert inserted save saved store stored queued submitted filed"
	changingVerbs = "update edit set change modify rename move close delete remove assign"
	readingVerbs  = "list get read search find fetch show query count describe lookup view whoami inspect peek"
)

// A label is what the key of a value, or the words before it, say of it.
type label struct {
	name
	// noun is the kind of thing that an id belongs to, if the label itself says.
	noun string
	// within is the kind of thing that holds the value, if that is known.
	within string
	// id marks an id, and handle what may be one.
	id, handle bool
	// made marks a value that a text says has just been made.
	made bool
}

func keyLabel(at place) label {
	l := label{name: nameOf(at.key)}
	l.id, l.handle = among(idWords, l.last(0)), among(handleWords, l.last(0)) || l.has(cursorWords)
	if noun := l.last(1); (l.id || l.handle) && !among(relationWords, noun) {
		l.noun = noun
	}
	if within := nameOf(at.parent).last(0); !among(wrapperWords, within) {
		l.within = within
	}
	return l
}

// textLabel reads the two words before text[i:end], as in "Created issue 7", "id=7" or "issues/7".
func textLabel(text string, i, end int) label {
	const reach = 48
	before := text[max(0, i-reach):i]
	trimmed := strings.TrimRight(before, " :=#/'\"`*(-_")
	if stated, ok := strings.CutSuffix(trimmed, " is"); ok && among(idWords, nameOf(stated).last(0)) {
		trimmed = stated
	}
	gap := before[len(trimmed):]
	if trimmed == "" || !isAlnum(trimmed[len(trimmed)-1]) {
		return label{id: strings.HasSuffix(gap, "#")}
	}
	words := nameOf(trimmed[strings.LastIndexAny(trimmed, "\n,.;{")+1:])
	l := label{name: words[max(0, len(words)-2):]}
	switch plural := strings.HasSuffix(trimmed, "s") && gap != "/"; {
	case among(idWords, l.last(0)):
		l.id = true
		// Only a word right before it says whose id it is, as in "project id 3".
		phrase := nameOf(trimmed[strings.LastIndexFunc(trimmed, func(r rune) bool { return r > 'z' || r != ' ' && !inWord(byte(r)) })+1:])
		if owner := phrase[max(0, len(phrase)-2):]; !owner.has("with the its a an and has as under") && !owner.has(makingVerbs) {
			l.within = owner.last(1)
		}
	case plural: // as in "open issues: 7"
	default:
		l.id, l.handle, l.noun = strings.HasSuffix(gap, "#"), among(handleWords, l.last(0)), l.last(0)
		after := nameOf(text[end:min(len(text), end+len(" was created"))])
		l.made = words[max(0, len(words)-3):].has(makingVerbs) || after.has(makingVerbs)
		if among(makingVerbs, l.noun) {
			l.noun = ""
		}
	}
	return l
}

// subject is the kind of thing that a tool is about, if its name says.
func (n name) subject() string {
	for i := range n {
		if word := n.last(i); len(n) > 1 && !among(makingVerbs+" "+readingVerbs+" "+idWords+" by all", word) {
			return word
		}
	}
	return ""
}

// thing returns the kind of thing that an id under the label belongs to, in a call of the tool.
func (l label) thing(tool name) string { return cmp.Or(l.noun, l.within, tool.subject()) }

// isOwn reports whether an id under the label is that of what the tool makes, and not of what it refers to.
func (l label) isOwn(tool name) bool {
	thing := cmp.Or(l.noun, l.within)
	return thing == "" || tool.mentions(thing) || among(perCallWords, thing) || tool.subject() == "" && (l.noun == "" || l.made)
}

// changes counts how often a word goes from one of digits, capitals and small letters to another.
func changes(word string) (n int) {
	for i := 1; i < len(word); i++ {
		if isDigit(word[i]) != isDigit(word[i-1]) || isUpper(word[i]) && !isUpper(word[i-1]) {
			n++
		}
	}
	return n
}

func mixedCase(word string) bool {
	return word != strings.ToLower(word) && word != strings.ToUpper(word)
}

// looksRandom reports whether a word, which something says is an id, is no name that a person chose.
func looksRandom(word string) bool {
	const shortest = 6
	switch {
	case len(word) < shortest || span(word, 0, inWord) < len(word):
		return false
	case only(word, hexDigits):
		return len(word) >= 8 || !only(word, digits)
	case strings.ContainsAny(word, "-_"):
		return len(word) >= 11 && mixedCase(word) && 4*changes(word) >= len(word)
	}
	return changes(word) >= max(2, len(word)/5) && (strings.ContainsAny(word, digits) || 3*changes(word) >= len(word))
}

// prefixEnd returns where an id begins after a prefix that gives its type, as in iss_8f3a or ISS-7.
func prefixEnd(word string) int {
	const longest = 12
	i := strings.IndexAny(word, "-_")
	if i < 1 || i > longest || strings.ContainsAny(word[:i], digits) || mixedCase(word[:i]) || uuidAt().MatchString(word) {
		return 0
	}
	rest := word[i+1:]
	// Random text of these lengths, in the alphabet of URLs, may start the same way.
	unprefixed := slices.Contains([]int{11, 16, 21, 22, 32, 43}, len(word)) && mixedCase(rest)
	if !unprefixed && (uuidAt().MatchString(rest) || only(rest, digits) || span(rest, 0, isAlnum) == len(rest) && (looksRandom(rest) || only(rest, hexDigits))) {
		return i + 1
	}
	return 0
}
