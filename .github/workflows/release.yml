name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  executable:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, runner: ubuntu-24.04, file: dlt }
          - { target: linux-arm64, runner: ubuntu-24.04-arm, file: dlt }
          - { target: macos-arm64, runner: macos-15, file: dlt }
          - { target: windows-x64, runner: windows-2025, file: dlt.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: pinned
        run: echo "version=$(jq -r .version build/node/package.json)" >> "$GITHUB_OUTPUT"
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ steps.pinned.outputs.version }}
          package-manager-cache: false
      - run: npm ci --include=dev --ignore-scripts
      # The executable holds the Node that builds it. `npm run build` would take the repackaged one in node_modules.
      - run: node build/executable.ts
      - run: build/${{ matrix.file }} demo
      - run: tar -czf dlt-${{ matrix.target }}.tar.gz LICENSE -C build ${{ matrix.file }}
      - uses: actions/upload-artifact@v4
        with:
          name: dlt-${{ matrix.target }}
          path: dlt-${{ matrix.target }}.tar.gz
          if-no-files-found: error

  release:
    needs: executable
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v5
        with:
          path: release
          merge-multiple: true
      - run: npm ci --include=dev --ignore-scripts
      - run: npm pack --pack-destination release && cp dlt.schema.json release
      - run: sha256sum -- * > SHA256SUMS
        working-directory: release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
      - name: Draft the release
        if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes release/*
        env:
          GH_TOKEN: ${{ github.token }}
