#!/usr/bin/env bash
# Every Debian package that the tests use. One script, because apt runs one install at a time.
set -euo pipefail

packages=(bubblewrap chromium firefox-esr git curl podman python3-pip runc)

dpkg --status "${packages[@]}" >/dev/null 2>&1 && exit
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --no-install-recommends "${packages[@]}" >/dev/null
