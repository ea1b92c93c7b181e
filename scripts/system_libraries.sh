#!/bin/sh
# Installs what Qt needs on Linux and pip cannot supply, when that takes no password. Otherwise it prints the command.
#   --xvfb          also the virtual screen that the tests use
#   --venv PYTHON   only Python's venv module, which Debian packages apart
set -eu
[ "$(uname)" = Linux ] || exit 0

if command -v apt-get >/dev/null; then column=2 install="apt-get install -y"
elif command -v dnf >/dev/null; then column=3 install="dnf install -y"
elif command -v pacman >/dev/null; then column=4 install="pacman -S --needed --noconfirm"
else column=1 install=""
fi

# What is looked for, then its package on Debian, Fedora and Arch.
wanted="libxcb-cursor.so.0 libxcb-cursor0 xcb-util-cursor xcb-util-cursor
libxcb-icccm.so.4 libxcb-icccm4 xcb-util-wm xcb-util-wm
libxcb-keysyms.so.1 libxcb-keysyms1 xcb-util-keysyms xcb-util-keysyms
libxcb-image.so.0 libxcb-image0 xcb-util-image xcb-util-image
libxcb-render-util.so.0 libxcb-render-util0 xcb-util-renderutil xcb-util-renderutil
libxcb-shape.so.0 libxcb-shape0 libxcb libxcb
libxcb-randr.so.0 libxcb-randr0 libxcb libxcb
libxkbcommon-x11.so.0 libxkbcommon-x11-0 libxkbcommon-x11 libxkbcommon-x11
libEGL.so.1 libegl1 libglvnd-egl libglvnd
libGL.so.1 libgl1 libglvnd-glx libglvnd
libglib-2.0.so.0 libglib2.0-0 glib2 glib2
libdbus-1.so.3 libdbus-1-3 dbus-libs dbus
libfontconfig.so.1 libfontconfig1 fontconfig fontconfig"
case "${1:-}" in
--xvfb) wanted="$wanted
xvfb-run xvfb xorg-x11-server-Xvfb xorg-server-xvfb
xauth xauth xorg-x11-xauth xorg-xauth" ;;
--venv)
    "$2" -c 'import ensurepip' 2>/dev/null && exit 0
    wanted="ensurepip $("$2" -c 'import sys; print("python3.%d-venv" % sys.version_info[1])') python3 python" ;;
esac

libraries=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p 2>/dev/null || true)
missing=$(echo "$wanted" | while read -r line; do
    name=${line%% *}
    case "$libraries" in *"$name "*) continue ;; esac
    command -v "$name" >/dev/null || echo "$line" | cut -d ' ' -f "$column"
done | sort -u | tr '\n' ' ')
[ -n "$missing" ] || exit 0

if [ -z "$install" ]; then
    echo "If the window does not open, install the packages that provide: $missing" >&2
    exit 0
elif [ "$(id -u)" = 0 ]; then as_root=""
elif sudo -n true 2>/dev/null; then as_root=sudo
else
    printf 'ADA needs some system packages. Run this, then try again:\n\n    sudo %s %s\n\n' "$install" "$missing" >&2
    exit 1
fi
[ "$column" != 2 ] || $as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive $install $missing
