# shellcheck shell=bash
# What the scripts in this folder share: finding out what is missing, and installing it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/build/deps

say() {
    printf '%s\n' "$*" >&2
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return 0
    say "$(grep -v '^\[[0-9]*/[0-9]*\]' <<<"$output")"
    return 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing. Without apt, or a way to be root, lists them and goes on:
# they may be there under other names.
need_packages() {
    local package missing=()
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null || { [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; }; then
        say "These cannot be installed from here. If the next step fails, install them, or your system's equivalents:"
        say "    ${missing[*]}"
        return 0
    fi
    say "Installing ${missing[*]}"
    as_root apt-get update -qq >&2 || say "The package lists could not all be updated; trying with what there is."
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_wheels FOLDER NAME==VERSION...: unpacks Python wheels into build/deps/FOLDER, unless those versions are there.
need_wheels() {
    local folder=$deps/$1
    shift
    [ "$(cat "$folder/.installed" 2>/dev/null)" != "$* $(python3 --version 2>&1)" ] || return 0
    python3 -m pip --version >/dev/null 2>&1 || need_packages python3 python3-pip
    say "Fetching $*"
    rm -rf "$folder"
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --only-binary :all: \
        --target "$folder" "$@" >&2 || return 1
    echo "$* $(python3 --version 2>&1)" >"$folder/.installed"
}

# Debian 12 has no Arrow, but Arrow's own wheel holds its C++ headers and libraries.
need_arrow() {
    need_wheels arrow pyarrow==22.0.0
}

# For the Python module's tests and types.
need_numpy() {
    need_wheels numpy numpy==2.2.6
}

# The tests check exported models with ONNX's own checker, and run them.
need_onnx_runtime() {
    need_wheels onnx onnx==1.18.0 onnxruntime==1.23.2 numpy==2.2.6
}

# Under sudo, gives what was made back to the user who asked.
hand_back() {
    local path
    for path in "$@"; do
        if [ "$(id -u)" = 0 ] && [ -n "${SUDO_UID:-}" ] && [ -e "$path" ]; then
            chown -R "$SUDO_UID:${SUDO_GID:-$SUDO_UID}" "$path"
        fi
    done
}
