# Functions for scripts that follow a page of the manual as a user would.

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# console_block PAGE HEADING: the first `console` block after that heading, without its fences.
console_block() {
  sed -n "/^#* $2\$/,/^\`\`\`\$/p" "$1" | sed '0,/^```console$/d; $d'
}

# Of such a block on standard input, the lines that are typed, and those that are printed.
typed_lines() { sed -e :join -e '/\\$/{N; s/\\\n//; b join}' | sed -n 's/^\$ //p'; }
printed_lines() { sed '/^\$ /d'; }
