name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Install Buddy and what its tests need
        run: |
          uv venv --python 3.12
          uv pip install --constraint .ci/constraints.txt --editable . --group dev
      - name: Run the tests
        run: uv run --no-sync pytest -rfEs --timeout 300 --continue-on-collection-errors

  installer:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y nsis
      - run: python3 installer/build.py
      - uses: actions/upload-artifact@v4
        with:
          name: installer
          path: dist/*.exe
          if-no-files-found: error

  install-on-windows:
    needs: installer
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: installer
      - name: Install, run the demo, upgrade and uninstall
        shell: pwsh
        run: |
          function Run($program) {
            $status = (Start-Process $program /S -Wait -PassThru).ExitCode
            if ($status) { throw "$program exited with $status" }
          }
          $folder = "$env:LOCALAPPDATA\Programs\Buddy"
          foreach ($round in 1, 2) {
            Run (Get-Item Buddy-*.exe).FullName
            & "$folder\buddy-python\bin\buddy.exe" --demo -p hello
            if ($LASTEXITCODE) { throw "The demo exited with $LASTEXITCODE" }
          }
          Run "$folder\uninstall-buddy.exe"
          if (Test-Path $folder) { throw "$folder was left behind" }
