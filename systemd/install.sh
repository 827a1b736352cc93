#!/bin/bash
# Installs or upgrades edgeface as a service. Running it again is safe.
set -euo pipefail
umask 022

usage() {
    cat <<'TEXT'
sudo systemd/install.sh [--kiosk] [--sface FILE]     install or upgrade from this checkout
sudo systemd/install.sh --yes                        upgrade even though some would lose access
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
KIOSK_DROP_IN=$UNITS/edgeface.service.d/kiosk.conf
KIOSK_RULES=/etc/polkit-1/rules.d/50-edgeface.rules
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
    if [ -n "$kiosk" ]; then echo cage chromium fonts-noto-core fonts-noto-cjk polkitd udisks2; fi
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
    for group in dialout gpio input video; do groupadd --system --force "$group"; done
    id edgeface >/dev/null 2>&1 ||
        useradd --system --user-group --home-dir "$STATE" --shell /usr/sbin/nologin edgeface
    if [ -n "$kiosk" ] && ! id edgeface-kiosk >/dev/null 2>&1; then
        useradd --system --user-group --create-home --home-dir "$STATE-kiosk" \
            --shell /usr/sbin/nologin edgeface-kiosk
    fi
    install -d -o edgeface -g edgeface -m 700 "$STATE"
    install -d -g edgeface -m 770 "$SETTINGS"
    install -d -m 700 "$SETTINGS/secrets"
    [ -e "$SETTINGS/config.toml" ] || install -g edgeface -m 640 "$HERE/config.toml" "$SETTINGS"
}

# Built beside the running one, so that a failed upgrade leaves the door as it was.
make_environment() {
    local source=("$HERE/..[osdp]")
    old=$(readlink "$PREFIX/current" || true) new=$PREFIX/a
    if [ "$old" = "$new" ]; then new=$PREFIX/b; fi
    if is_bundle; then source=(--no-index --find-links "$HERE/wheels" "edgeface[osdp]"); fi
    /usr/bin/python3 -m venv --clear --system-site-packages "$new"
    "$new/bin/pip" install --quiet --no-cache-dir --only-binary :all: "$(numpy_pin)" "${source[@]}"
}

check_upgrade() {
    local status=0 answer=''
    "$new/bin/edgeface" demo >/dev/null || fail "The new version does not run. Nothing was changed."
    [ -n "$old" ] || [ -e "$STATE/edgeface.db" ] || return 0
    "$new/bin/edgeface" check-upgrade ${kiosk:+--kiosk} || status=$?
    if [ $status = 3 ]; then
        if [ -z "$yes" ] && [ -t 0 ]; then read -rp "Upgrade all the same? [y/N] " answer; fi
        [ -n "$yes" ] || [[ $answer = [yY]* ]] || fail "Nothing was changed. Add --yes to upgrade all the same."
    elif [ $status != 0 ]; then
        fail "Nothing was changed."
    fi
}

# It opens the gallery, and so converts it: not before the old version has stopped.
install_sface() {
    if [ -z "$sface" ] && [ -e "$HERE/$SFACE_NAME" ]; then sface=$HERE/$SFACE_NAME; fi
    if [ -n "$sface" ]; then
        "$new/bin/edgeface" models install sface --from "$sface"
    elif [ -z "$old" ] && [ ! -e "$STATE/models/sface" ] && ! is_bundle; then
        "$new/bin/edgeface" models install sface || true
    fi
    [ -e "$STATE/models/sface" ] || echo "SFace is not installed. Later, run: sudo edgeface models install sface"
}

install_units() {
    install -m 644 "$HERE/edgeface.service" "$UNITS"
    systemctl enable --quiet edgeface.service
    if [ -n "$kiosk" ]; then
        install -m 644 "$HERE/edgeface-kiosk.service" "$UNITS"
        install -D -m 644 "$HERE/kiosk.conf" "$KIOSK_DROP_IN"
        install -D -m 644 "$HERE/kiosk.rules" "$KIOSK_RULES"
        systemctl enable --quiet edgeface-kiosk.service
    fi
}

point_at() {
    ln -sfn "$1" "$PREFIX/next"
    mv -T "$PREFIX/next" "$PREFIX/current"
    ln -sfn "$PREFIX/current/bin/edgeface" /usr/local/bin/edgeface
}

service_says() { systemctl show --value --property "$1" edgeface.service; }

# It must run no worse than the old one did, and stay up.
start_service() {
    local process
    systemctl daemon-reload
    systemctl restart edgeface.service || return 1
    process=$(service_says MainPID)
    while [[ $(service_says StatusText) = Repairing* ]]; do sleep 1; done
    sleep 5
    [ "$(service_says MainPID)" = "$process" ] || return 1
    case $(service_says StatusText) in
    Running.) ;;
    Running*) [ -z "$1" ] || [ "$(service_says StatusText)" = "$1" ] ;;
    *) return 1 ;;
    esac
}

# The new version converts the data, which the old one then cannot read. So it gets its own back.
go_back() {
    trap '' INT TERM HUP PIPE
    set +e
    if has_systemd; then
        journalctl --quiet --no-pager --lines 10 --output cat --unit edgeface.service >&2
        systemctl stop edgeface.service
    fi
    rm -rf "$STATE"/{edgeface.db,ledger.db}* "${STATE:?}"/{models,backups,damaged,.check}
    mv -t "$UNITS" "$kept"/*.service
    find "$kept" -mindepth 1 -maxdepth 1 -exec mv -t "$STATE" {} +
    rm -r "$kept"
    point_at "$old"
    if has_systemd; then systemctl daemon-reload && systemctl start edgeface.service; fi
    fail "The new version did not start. The old one is back, with its data."
}

switch_over() {
    local before='' file
    if [ -n "$old" ]; then
        if has_systemd && systemctl is-active --quiet edgeface.service; then
            before=$(service_says StatusText) before=${before:-Running.}
        fi
        # By this name, edgeface deletes it at the next erasure if a cut in power leaves it behind.
        kept=$(mktemp -d "$STATE/.scratch-XXXXXX")
        exec 8<"$kept" && flock 8
        trap 'rm -rf "$kept"; ! has_systemd || systemctl start edgeface.service' EXIT
        if has_systemd; then systemctl stop edgeface.service; fi
        for file in "$STATE"/{edgeface.db,edgeface.db-wal,ledger.db,models} "$UNITS"/edgeface*.service; do
            if [ -e "$file" ]; then cp -a "$file" "$kept"; fi
        done
        trap go_back EXIT
    fi
    point_at "$new"
    install_units
    sync -f "$PREFIX"
    install_sface
    if has_systemd; then start_service "$before" || fail "See: journalctl -u edgeface"; fi
    trap - EXIT
    if [ -n "$old" ]; then rm -r "$kept"; fi
    if has_systemd && [ -n "$kiosk" ]; then systemctl restart edgeface-kiosk.service; fi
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
    "$builder/bin/pip" wheel --quiet --only-binary :all: --wheel-dir "$bundle/wheels" "$(numpy_pin)" "$HERE/..[osdp]"
    rm -r "$builder"
    cp "$HERE"/{install.sh,config.toml,kiosk.*,*.service} "$bundle"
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
    rm -f "$KIOSK_DROP_IN" "$KIOSK_RULES"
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

kiosk='' sface='' bundle='' remove='' purge='' yes=''
while [ $# -gt 0 ]; do
    case $1 in
    --kiosk) kiosk=yes ;;
    --sface) sface=$(readlink -e "${2-}") || fail "--sface needs an existing file." && shift ;;
    --make-bundle) bundle=${2:?--make-bundle needs a folder} && shift ;;
    --yes) yes=yes ;;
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
    if [ -e "$UNITS/edgeface-kiosk.service" ]; then kiosk=yes; fi
    install_packages
    make_users
    make_environment
    check_upgrade
    switch_over
    echo "Installed. Next: sudo edgeface enroll NAME PHOTO, then: sudo edgeface doctor"
fi
