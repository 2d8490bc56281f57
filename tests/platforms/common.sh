# What the parts of `make platforms` share. They run in the project's folder.
# shellcheck shell=sh

folder=/var/tmp/bida-platforms
mkdir -p "$folder"

# Makes the root of a Debian release, with the given name, unless it is there.
make_debian() {
    [ -x "$folder/$2/usr/bin/apt-get" ] || debootstrap --variant=minbase "$1" "$folder/$2" >/dev/null
}

# The first argument is a root, and the others are packages.
install_into() {
    into=$1
    shift
    chroot "$into" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Installs a package of conda-forge under the given name, unless it is there.
install_conda() {
    [ -d "$folder/$2" ] || micromamba create --yes --quiet --prefix "$folder/$2" -c conda-forge "$1"
}

# Copies the project's files as they are now, committed or not.
copy_source() {
    mkdir -p "$1"
    git ls-files -z --cached --others --exclude-standard |
        tar --null --files-from - --ignore-failed-read -c | tar -xC "$1"
}
