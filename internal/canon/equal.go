package canon

// Equal reports whether two JSON texts mean the same. Either may be empty, for
// an absent value, which equals only another.
func Equal(a, b string) bool {
	return a == b || a != "" && b != "" && JSON(a, Ignore{}) == JSON(b, Ignore{})
}
