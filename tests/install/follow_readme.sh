#!/usr/bin/env bash
# Types the README's first commands, and expects the output that it shows. For in-clean-root.
set -euo pipefail
source tests/install/console.sh
log=$(mktemp)
block=$(console_block README.md vtakit)

mapfile -t commands < <(typed_lines <<<"$block")
for command in "${commands[@]}"; do
  TIMEFORMAT="${command%%#*}took %0R s, and %0U + %0S s of processor time"
  time bash -c "$command" 2>&1 | tee -a "$log"
done

# In the README, "..." stands for any text.
mapfile -t output <"$log"
was_printed() {
  local line literal=${1//\[/\\[}
  for line in "${output[@]}"; do [[ $line != ${literal//.../*} ]] || return 0; done
  return 1
}
while IFS= read -r shown; do
  was_printed "$shown" || fail "the README shows a line that was not printed: $shown"
done < <(printed_lines <<<"$block")

grep -Eq '^simulated with (AVX|SSE|NEON)' "$log" || fail "the demo did not use the SIMD kernels"
! grep -E ':[0-9]+: warning:' "$log" || fail "the compiler warned"
! grep -E 'did not run|Skipped' "$log" || fail "tests were skipped"

make demo >/dev/null
build/bin/lstm --backend rtl || fail "after make test and make demo, the RTL is gone"
