#!/usr/bin/env bash
# The action's main step. It exits as mcpbench does.
set -u

out=$INPUT_OUTPUT
# A run that cannot start writes nothing, and must not leave an earlier one's reports.
rm -f "$out/result.json" "$out/junit.xml" "$out/summary.md" "$out/report.html"

# shellcheck disable=SC2086 # the arguments are meant to be split
mcpbench "$INPUT_COMMAND" --save "$out/result.json" --junit "$out/junit.xml" \
  --markdown "$out/summary.md" --html "$out/report.html" $INPUT_ARGS
status=$?

if [[ $INPUT_SUMMARY == true && -f $out/summary.md ]]; then
  cat "$out/summary.md" >> "$GITHUB_STEP_SUMMARY"
fi
exit "$status"
