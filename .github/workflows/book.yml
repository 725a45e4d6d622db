name: Check and publish the book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      publish:
        description: Publish to GitHub Pages (set Settings > Pages > Source to GitHub Actions first)
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container:
      image: python:3.15-bookworm  # Debian, as root: what .ci/run expects
      # The grader's sandbox needs namespaces and mounts. Docker's default profiles forbid them,
      # and Ubuntu restricts user namespaces to processes with CAP_SYS_ADMIN.
      options: --privileged
    timeout-minutes: 45
    env:
      VRSEL_DATA: /tmp/vrsel-data
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the environment
        run: make .venv/.installed
      - uses: actions/cache/restore@v5
        id: data
        with:
          path: ${{ env.VRSEL_DATA }}
          key: uci-${{ hashFiles('vrsel/datasets.py') }}
      - name: Fetch the data sets that are not cached
        run: |
          .venv/bin/python -c 'from vrsel import datasets
          for name in ("letter", "magic", "avila", "abalone"):
              datasets.load(name)'
      - uses: actions/cache/save@v5
        if: steps.data.outputs.cache-hit != 'true'
        with:
          path: ${{ env.VRSEL_DATA }}
          key: ${{ steps.data.outputs.cache-primary-key }}
      - name: Run every check
        run: bash .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: inputs.publish && github.ref == 'refs/heads/main'
    needs: check
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v5
        id: deploy
