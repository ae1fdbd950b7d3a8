package scenarios_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpbench/mcpbench/scenarios"
)

func ExampleRun() {
	run, err := scenarios.Run(context.Background(), scenarios.Options{Filter: "review"}, "suite")
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range run.Scenarios {
		fmt.Println(s.Name, s.Passed, *s.Scores["budget"])
	}
	// Output: the review profile stays small true 100
}
