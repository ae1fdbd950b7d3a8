package redact

import "strings"

// A grade says how much a value looks like a secret by itself.
type grade uint8

const (
	// wordy values are words or names: swordfish, short-lived, sha256.
	wordy grade = iota
	// mixed values have digits or signs among their words: tok-1, eu-west-2.
	mixed
	// strong values are made as people make passwords: hunter2, Summer(2027)!
	strong
	// random values were made by a machine.
	random
	// longRandom values are also as long and as plain as keys are.
	longRandom
)

func gradeOf(v string) grade {
	const shortestKey, shortestStrong = 20, 6
	if isRandom(v) {
		if len(v) >= shortestKey && only(v, urlSafe|dot|base64Sign) {
			return longRandom
		}
		return random
	}
	number := hasOwnDigits(v)
	sign := some(strings.TrimLeft(strings.TrimRight(v, "?!*+"), "*&!#"), symbol)
	switch {
	case !number && !sign && !strings.Contains(v, ":") && !callsItselfSecret(v):
		return wordy
	case len(v) < shortestStrong || !some(v, lower) || some(v, space):
		return mixed
	case sign, number && (at(v, len(v)-1, symbol) || !some(v, dash|dot|underscore|base64Sign) && !strings.Contains(v, ":") || at(v, 0, upper)):
		return strong
	}
	return mixed
}

// hasOwnDigits reports whether v has digits other than those of names such as sha256.
func hasOwnDigits(v string) bool {
	const longestSuffix = len("25519")
	for i := until(v, 0, digit); i < len(v); {
		end := skip(v, i, digit)
		if !at(v, i-1, letter) || end-i > longestSuffix || !lastTerm(v[:i]).is(technical) && !termOf(v[skipBack(v, i, letter):i]).is(technical) {
			return true
		}
		i = until(v, end, digit)
	}
	return false
}

// callsItselfSecret reports whether v is a password such as "supersecret".
func callsItselfSecret(v string) bool {
	if len(v) > maxName || isVariable(v) {
		return false
	}
	v = strings.ToLower(v)
	for _, first := range [...]string{"super", "my", "top", "very", "ultra"} {
		if strings.HasPrefix(v, first) {
			return strings.Contains(v, "secret") || strings.Contains(v, "secure")
		}
	}
	return false
}

// isRandom reports whether v, or a long run of letters and digits in it, cannot
// be read as words.
func isRandom(v string) bool {
	const shortest, shortestRun = 8, 12
	if len(v) < shortest {
		return false
	}
	if some(v, space|quote) { // a few generators use every printable byte
		return len(v) >= 2*shortestRun && len(v) <= 2*maxName && count(v, space|quote)*10 < len(v) &&
			isScrambled(strings.Join(strings.FieldsFunc(v, func(r rune) bool { return r == ' ' || r == '`' || r == '\'' || r == '"' }), ""))
	}
	for i := until(v, 0, alnum); i < len(v); {
		end := skip(v, i, alnum)
		if run := v[i:end]; len(run) >= shortestRun && (isUnreadable(run) || some(run, letter) && count(run, digit)*2 >= len(run)) {
			return true
		}
		i = until(v, end, alnum)
	}
	return isUUID(v) || isUnreadable(v) || isScrambled(v)
}

// isScrambled reports whether v is what a generator of passwords makes: capitals,
// small letters, digits and signs in turn. Nothing else in it matters then, such
// as brackets that would make it code.
func isScrambled(v string) bool {
	const shortest, longest, kinds = 8, 128, lower | upper | digit
	if len(v) < shortest || len(v) > longest || some(v, space|quote|nonASCII) || strings.Contains(v, marker) || strings.HasSuffix(v, "(") {
		return false
	}
	changes, run, words := 0, 0, 0
	for i := 1; i < len(v); i++ {
		run++
		if classes[v[i-1]]&kinds != classes[v[i]]&kinds {
			changes, run = changes+1, 0
		} else if run == 1 && at(v, i-2, upper) && is(v[i], lower) && strings.IndexByte(followers[v[i-1]-'a'], v[i]) >= 0 {
			words++
		} else if run == 4 && is(v[i], lower) && !isUnreadable(v) {
			return false // a word
		}
	}
	return changes*2 > len(v) && words*6 < len(v) && count(v, upper) > 1 && count(v, upper)*7 > len(v) && count(v, lower)*7 > len(v)
}

// followers lists, for each letter, those that follow it in English words.
// Together they make 98 of 100 pairs in words, and 44 of 100 in random letters.
var followers = [26]string{
	"bcdfgiklmnprstuvwxy", "aeijlorstuy", "acehiklorstuy", "abdeilorsuy", "abcdefghilmnopqrstuvwxy", "aefilortuy", "aeghilnorsu",
	"aeiortu", "abcdefgklmnoprstvxz", "aeosu", "aeins", "adefilopstuvy", "abeimopsu", "acdefgiklmnopstuvy", "abcdefgiklmnoprstuvw",
	"aehiloprstuy", "u", "acdefgiklmnoprstuvwy", "acefhiklmopstuwy", "acehiloprstuwy", "abcdefgilmnprst", "aeio", "aehinors",
	"aceipt", "eimnopst", "ae",
}

// isUnreadable reports whether too many of the neighbours in v would not be
// neighbours in words, or in names made of words.
func isUnreadable(v string) bool {
	pairs, odd := 0, 0
	for i := 1; i < len(v); i++ {
		a, b := v[i-1], v[i]
		if !is(a, alnum) || !is(b, alnum) || is(a, digit) && is(b, digit) {
			continue
		}
		pairs++
		switch {
		case is(a, digit) || is(b, digit):
			odd++
		case is(b, upper) && at(v, i+1, lower) && at(v, i+2, lower): // a word starts
		case is(a, lower) && is(b, upper), strings.IndexByte(followers[a|0x20-'a'], b|0x20) < 0:
			odd++
		}
	}
	if len(v) >= 16 && only(v, lower) {
		return odd*3 >= pairs
	}
	if !some(v, digit) {
		return odd >= 6 && odd*5 >= pairs*2
	}
	return odd >= 4 && odd*5 >= pairs*2
}

func isUUID(v string) bool {
	return len(v) == len("01234567-0123-0123-0123-0123456789ab") && only(v, hexDigit|dash) && count(v, dash) == 4 && v[8] == '-'
}
