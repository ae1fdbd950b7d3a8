package budget

// An Estimate is a range that stands in for a count that cannot be made.
type Estimate struct {
	Low   int    `json:"low"`
	High  int    `json:"high"`
	Basis string `json:"basis"`
}

// The tokenizer of the Claude models is not public. The ratios were measured on
// 23 servers by athakur3/mcp-context-cost; the preamble comes once in a request
// with tools.
const (
	claudeLowPercent, claudeHighPercent   = 162, 202
	claudeLowPreamble, claudeHighPreamble = 290, 675

	claudeBasis = "o200k × 1.62-2.02 (Opus 5, 2026-09) + preamble 290-675"
)

// claudeEstimate returns what a count in o200k comes to for those models, under any host.
func claudeEstimate(o200k int) *Estimate {
	return &Estimate{
		Low:  o200k*claudeLowPercent/100 + claudeLowPreamble,
		High: o200k*claudeHighPercent/100 + claudeHighPreamble, Basis: claudeBasis,
	}
}
