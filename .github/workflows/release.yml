# Builds the wheels and the archives. For a tag it attaches them to a draft release, which a person then publishes.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install -r packaging/requirements.txt
      - run: python packaging/build.py
      - if: runner.os == 'Linux'
        run: python packaging/try.py
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: target/dist

  try-action:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist-ubuntu-24.04
          path: dist
      - run: |
          mv dist/*.tar.gz archive.tar.gz
          g++ -g fixtures/diamond.cpp
          printf '[[class]]\nname = "Vertex3d"\nsize = 40\n' >vtinspect.toml
      - uses: ./
        with:
          archive: archive.tar.gz
          file: a.out

  draft:
    if: github.ref_type == 'tag'
    needs: try-action
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --notes "See CHANGELOG.md."
