name: vtinspect
description: Holds a C++ binary to the layout rules and the ABI baseline in vtinspect.toml
inputs:
  file:
    description: The binary to check. Without it, each [[library]] of the config is checked
    default: ""
  config:
    description: The rules, the baseline's path and the allowances
    default: vtinspect.toml
  flags:
    description: More flags for `vtinspect check`, separated by spaces
    default: ""
  archive:
    description: An archive from packaging/build.py to install, in place of that of the action's own release
    default: ""
runs:
  using: composite
  steps:
    - name: Install vtinspect
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        REPOSITORY: ${{ github.action_repository }}
        TAG: ${{ github.action_ref }}
        GH_TOKEN: ${{ github.token }}
      run: |
        "$GITHUB_ACTION_PATH/packaging/install" "$RUNNER_TEMP/vtinspect" "$ARCHIVE"
        echo "$RUNNER_TEMP/vtinspect/bin" >>"$GITHUB_PATH"
    - name: Check the ABI
      shell: bash
      env:
        FILE: ${{ inputs.file }}
        CONFIG: ${{ inputs.config }}
        FLAGS: ${{ inputs.flags }}
      # The flags are split into words, and -f keeps the shell from expanding a glob among them.
      run: |
        set -f
        vtinspect check ${FILE:+"$FILE"} --config "$CONFIG" $FLAGS --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
