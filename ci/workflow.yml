# An example for .github/workflows/: a suite in four shards, merged into one report.
#
# In another repository, name your own scenarios, and write the action as
# OWNER/REPOSITORY/ci/action@COMMIT, from your copy of mcpbench.
name: mcpbench

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: ./ci/action
        with:
          args: scenarios --shard ${{ matrix.shard }}/4 --annotations=false
          summary: false
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: mcpbench-report/result.json

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - uses: ./ci/action
        with:
          command: report
          args: shards/*/result.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: mcpbench-report
          path: mcpbench-report
