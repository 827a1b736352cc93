#!/bin/bash
# Installs or upgrades edgeface as a service. Running it again is safe.
set -euo pipefail
umask 022

usage() {
    cat <<'TEXT'
sudo systemd/install.sh [--kiosk] [--sface FILE]     install or upgrade from this checkout
sudo systemd/install.sh --make-bundle DIR [--kiosk]  gather all that an offline board needs
sudo DIR/install.sh [--kiosk]                        install from such a bundle, with no network
sudo systemd/install.sh --uninstall [--purge]        remove it; --purge also erases the gallery
TEXT
}

HERE=$(dirname "$(readlink -f "$0")")
PREFIX=/opt/edgeface
STATE=/var/lib/edgeface
SETTINGS=/etc/edgeface
UNITS=/etc/systemd/system
SFACE_NAME=face_recognition_sface_2021dec_int8bq.onnx

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

has_systemd() { [ -d /run/systemd/system ]; }
is_bundle() { [ -d "$HERE/wheels" ]; }
is_installed() { [ "$(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
is_offered() { apt-cache show "$1" >/dev/null 2>&1; }

wanted_packages() {
    echo python3-venv python3-numpy
    for package in python3-picamera2 python3-lgpio; do
        if is_offered "$package"; then echo "$package"; fi
    done
    if [ -n "$kiosk" ]; then echo cage chromium; fi
}

install_packages() {
    export DEBIAN_FRONTEND=noninteractive
    if is_bundle; then
        # The bundle is the only source, so apt takes from it just what this board lacks.
        local lists options
        lists=$(mktemp -d)
        mkdir -p "$lists/none" "$lists/state/partial"
        echo "deb [trusted=yes] file:$HERE/debs ./" >"$lists/bundle.list"
        options=(-o "Dir::Etc::SourceList=$lists/bundle.list" -o "Dir::Etc::SourceParts=$lists/none"
            -o "Dir::State::Lists=$lists/state" -o APT::Sandbox::User=root)
        apt-get "${options[@]}" update -qq
        xargs apt-get "${options[@]}" install -y -qq --no-install-recommends <"$HERE/packages"
        rm -r "$lists"
    else
        apt-get update -qq
        wanted_packages | xargs apt-get install -y -qq --no-install-recommends
    fi
}

# picamera2's parts are built for the system's numpy, so pip must not bring another.
numpy_pin() { /usr/bin/python3 -c 'import numpy; print("numpy==" + numpy.__version__)'; }

make_users() {
    for group in gpio input video; do groupadd --system --force "$group"; done
    id edgeface >/dev/null 2>&1 ||
        useradd --system --user-group --home-dir "$STATE" --shell /usr/sbin/nologin edgeface
    if [ -n "$kiosk" ] && ! id edgeface-kiosk >/dev/null 2>&1; then
        useradd --system --user-group --create-home --home-dir "$STATE-kiosk" \
            --shell /usr/sbin/nologin edgeface-kiosk
    fi
    install -d -o edgeface -g edgeface -m 700 "$STATE"
    install -d -g edgeface -m 750 "$SETTINGS"
    install -d -m 700 "$SETTINGS/secrets"
    [ -e "$SETTINGS/config.toml" ] || install -g edgeface -m 640 "$HERE/config.toml" "$SETTINGS"
}

# Built beside the running one, so that a failed upgrade leaves the door as it was.
make_environment() {
    local environment=$PREFIX/a source=("$HERE/..")
    if [ "$(readlink "$PREFIX/current")" = "$environment" ]; then environment=$PREFIX/b; fi
    if is_bundle; then source=(--no-index --find-links "$HERE/wheels" edgeface); fi
    /usr/bin/python3 -m venv --clear --system-site-packages "$environment"
    "$environment/bin/pip" install --quiet --no-cache-dir --only-binary :all: "$(numpy_pin)" "${source[@]}"
    "$environment/bin/edgeface" demo >/dev/null
    (cd "$STATE" && runuser -u edgeface -- "$environment/bin/edgeface" people list >/dev/null)
    ln -sfn "$environment" "$PREFIX/next"
    mv -T "$PREFIX/next" "$PREFIX/current"
    ln -sfn "$PREFIX/current/bin/edgeface" /usr/local/bin/edgeface
}

install_sface() {
    if [ -z "$sface" ] && [ -e "$HERE/$SFACE_NAME" ]; then sface=$HERE/$SFACE_NAME; fi
    if [ -n "$sface" ]; then
        "$PREFIX/current/bin/edgeface" models install sface --from "$sface"
    elif [ ! -e "$STATE/models/sface" ] && ! is_bundle; then
        "$PREFIX/current/bin/edgeface" models install sface || true
    fi
    chown -R edgeface: "$STATE"
    [ -e "$STATE/models/sface" ] || echo "SFace is not installed. Later, run: sudo edgeface models install sface"
}

install_units() {
    local units=(edgeface.service)
    if [ -n "$kiosk" ] || [ -e "$UNITS/edgeface-kiosk.service" ]; then units+=(edgeface-kiosk.service); fi
    for unit in "${units[@]}"; do install -m 644 "$HERE/$unit" "$UNITS"; done
    systemctl enable --quiet "${units[@]}"
    if has_systemd; then
        systemctl daemon-reload
        systemctl restart "${units[@]}"
    fi
}

make_bundle() {
    install_packages
    mkdir -p "$bundle/debs/partial" "$bundle/wheels"
    bundle=$(readlink -f "$bundle")
    wanted_packages >"$bundle/packages"
    # With an empty status file, apt fetches every dependency, installed here or not.
    xargs apt-get -o Dir::State::Status=/dev/null -o "Dir::Cache::Archives=$bundle/debs" \
        -o APT::Sandbox::User=root install -y -qq --download-only --no-install-recommends <"$bundle/packages"
    is_installed apt-utils || apt-get install -y -qq apt-utils
    (cd "$bundle/debs" && apt-ftparchive packages . >Packages)
    local builder
    builder=$(mktemp -d)
    /usr/bin/python3 -m venv "$builder"
    "$builder/bin/pip" wheel --quiet --only-binary :all: --wheel-dir "$bundle/wheels" "$(numpy_pin)" "$HERE/.."
    rm -r "$builder"
    cp "$HERE"/{install.sh,config.toml,*.service} "$bundle"
    if [ -n "$sface" ]; then cp "$sface" "$bundle/$SFACE_NAME"; fi
    echo "Copy $bundle to the board, and there run its install.sh with sudo."
}

uninstall() {
    for unit in edgeface-kiosk.service edgeface.service; do
        if [ -e "$UNITS/$unit" ]; then
            if has_systemd; then systemctl stop "$unit"; fi
            systemctl disable --quiet "$unit"
            rm "$UNITS/$unit"
        fi
    done
    if has_systemd; then systemctl daemon-reload; fi
    rm -rf "$PREFIX" /usr/local/bin/edgeface
    if [ -n "$purge" ]; then
        rm -rf "$STATE" "$STATE-kiosk" "$SETTINGS"
        for user in edgeface edgeface-kiosk; do
            if id "$user" >/dev/null 2>&1; then userdel "$user"; fi
        done
    else
        echo "The gallery in $STATE and the settings in $SETTINGS are kept."
    fi
}

kiosk='' sface='' bundle='' remove='' purge=''
while [ $# -gt 0 ]; do
    case $1 in
    --kiosk) kiosk=yes ;;
    --sface) sface=$(readlink -e "${2-}") || fail "--sface needs an existing file." && shift ;;
    --make-bundle) bundle=${2:?--make-bundle needs a folder} && shift ;;
    --uninstall) remove=yes ;;
    --purge) purge=yes ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
    shift
done

[ -z "$purge" ] || [ -n "$remove" ] || fail "--purge goes with --uninstall."
[ "$(id -u)" = 0 ] || fail "Run it with sudo."
[ "$(getconf LONG_BIT)" = 64 ] || fail "edgeface needs a 64-bit system. Install 64-bit Raspberry Pi OS."
unset EDGEFACE_DATA_DIR EDGEFACE_CONFIG

if [ -n "$remove" ]; then
    uninstall
elif [ -n "$bundle" ]; then
    make_bundle
else
    install_packages
    make_users
    make_environment
    install_sface
    install_units
    echo "Installed. Next: sudo edgeface enroll NAME PHOTO, then: sudo edgeface doctor"
fi
