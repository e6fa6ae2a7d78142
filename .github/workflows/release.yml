# Builds the archive and the wheel, and runs the README's example with each on glibc 2.28.
# For a tag, it also attaches them to a release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup default 1.95
      - run: cargo xtask dist
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test -f "target/dist/lanecount-${GITHUB_REF_NAME#v}-x86_64-linux.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist

  try:
    needs: build
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-devel-rockylinux8
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Install both
        run: |
          dnf install --assumeyes python3.11
          mkdir archive
          tar -xzf lanecount-*.tar.gz -C archive --strip-components=1
          python3.11 -m venv wheel
          wheel/bin/pip install lanecount-*.whl
      - name: Run the example on the emulator
        run: |
          for lanecount in archive/lanecount wheel/bin/lanecount; do
            rm -rf profiles
            "$lanecount" cc --emulate nvcc -arch=sm_90 archive/examples/shade.cu -o shade
            "$lanecount" run --emulate -o profiles -- ./shade
            "$lanecount" report --side device --fail-under 50 profiles
          done

  publish:
    if: github.ref_type == 'tag'
    needs: try
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: sha256sum lanecount-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes lanecount-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
