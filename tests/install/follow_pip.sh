#!/usr/bin/env bash
# Types the manual's commands that install the Python package from a git URL. For in-clean-root.
set -euo pipefail
source tests/install/console.sh
checkout=$PWD
commands=$(console_block docs/install.md "With pip" | typed_lines)

# The root has no sudo, and nobody to answer apt.
sudo() { "$@"; }
export DEBIAN_FRONTEND=noninteractive
echo 'APT::Get::Assume-Yes "true"; quiet "2";' >/etc/apt/apt.conf.d/90yes

cd "$(mktemp -d)"
export URL=file://$checkout
eval "$commands"
"$checkout/tests/install/check_environment.sh" env sim
