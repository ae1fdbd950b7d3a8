package term

import "strings"

// Bar shows value as a share of most, in at most width columns. Any value
// above zero is visible.
func Bar(value, most float64, width int) string {
	if value <= 0 || most <= 0 {
		return ""
	}
	eighths := max(1, int(min(value/most, 1)*float64(width*8)+0.5))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
