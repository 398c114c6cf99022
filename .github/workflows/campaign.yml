# One campaign on many machines: each runs a shard, and a last job merges them. For more, lengthen the `shard` list.
#
# A violation fails the workflow. `random` finds real faults in the coordinator, so the workflow fails until they are
# fixed. The job summary lists each finding with its scenario, which tells those faults from a broken regression case.
name: campaign

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.100 --profile minimal
      - run: cargo +1.100 build --release --locked --bin baton
      - uses: actions/upload-artifact@v7
        with:
          name: baton
          path: target/release/baton

  shard:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: baton
      # A cancelled job signals only the step's shell, so `exec` replaces that with baton.
      # In your own repository, name your directory of cases, such as ./regressions.
      - name: Run this shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          OUT: shards/${{ matrix.shard }}
        run: |
          chmod +x baton
          exec ./baton run random ./scenarios/files/regressions \
            --seed "$GITHUB_SHA" --for 10m --shard "$SHARD" --out "$OUT"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shards

  report:
    needs: [build, shard]
    if: always() && needs.build.result == 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: baton
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - name: Merge the shards
        run: |
          chmod +x baton
          ./baton report shards/*/summary.json --out results
      - name: Show the summary
        if: always()
        run: cat results/job-summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: results
          path: results
