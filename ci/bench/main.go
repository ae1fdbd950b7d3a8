// Command bench measures mcpbench beside floors and peers, and prints one
// table of ratios. It exits 1 if a target is missed. Run it with make bench.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"text/tabwriter"
)

// A benchmark is one file, and one line here.
var benchmarks = []struct {
	name string
	run  func(*bench) []row
}{
	{"record-start", recordStart},
	{"record-small", recordSmall},
	{"record-large", recordLarge},
	{"run-live", runLive},
	{"run-reused", runReused},
	{"run-simulated", runSimulated},
	{"run-tasks", runTasks},
	{"sweep", sweep},
	{"budget-small", budgetSmall},
	{"budget-large", budgetLarge},
	{"serve-small", serveSmall},
	{"serve-memory", serveMemory},
	{"trace-queries", traceQueries},
	{"ui", livePage},
	{"replay-start", replayStart},
	{"replay-calls", replayCalls},
	{"replay-large", replayLarge},
	{"replay-http", replayHTTP},
	{"proxies-http", proxiesHTTP},
	{"size", binarySize},
}

func main() {
	pattern := flag.String("run", "", "run the benchmarks whose names match `REGEXP`")
	rounds := flag.Int("rounds", 5, "take the median of `N` rounds")
	flag.Parse()
	chosen, err := regexp.Compile(*pattern)
	if err != nil || *rounds < 1 {
		fmt.Fprintln(os.Stderr, "bench: -run takes a regular expression, and -rounds at least 1")
		os.Exit(2)
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WORK\tOURS\tFLOOR OR PEER\tRATIO\tTARGET\t")
	status, ran := 0, false
	for _, benchmark := range benchmarks {
		if !chosen.MatchString(benchmark.name) {
			continue
		}
		ran = true
		fmt.Fprintln(os.Stderr, "running", benchmark.name)
		rows, err := measure(benchmark.run, *rounds)
		if err != nil {
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", benchmark.name, err)
			rows, status = nil, 2
		}
		for _, r := range rows {
			fmt.Fprintln(table, r)
			if !r.met() {
				status = max(status, 1)
			}
		}
	}
	if !ran {
		fmt.Fprintf(os.Stderr, "bench: no benchmark matches %q\n", *pattern)
		os.Exit(2)
	}
	must(table.Flush())
	os.Exit(status)
}
