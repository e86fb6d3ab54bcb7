#!/usr/bin/env bash
# release.sh armhf|aarch64
# On Debian 12, cross-compiles an archive and wheels for a board into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
export CCACHE_BASEDIR=$PWD  # So the wheels take the libraries from the compiler cache.

preset=${1:-}
case $preset in
  armhf) triplet=arm-linux-gnueabihf machine=armv7l ;;
  aarch64) triplet=aarch64-linux-gnu machine=aarch64 ;;
  *) echo "usage: $0 armhf|aarch64" >&2 && exit 2 ;;
esac
build=$PWD/build-$preset

make_archive() {
  local name
  cmake/toolchains/fetch-libraries.sh "$preset"
  cmake --preset "$preset" --log-level=WARNING -DVTAKIT_TESTS=OFF
  cmake --build --preset "$preset"
  name=vtakit-$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")-$preset
  rm -rf "${build:?}/$name"
  cmake --install "$build" --strip --prefix "$build/$name" >/dev/null
  cmake --install "$build" --strip --prefix "$build/$name" --component bundle >/dev/null
  # The C++ libraries stay out: they would link only with this machine's version of fmt.
  tar -czf "dist/$name.tar.gz" -C "$build" --owner=0 --group=0 \
    --exclude='*.a' --exclude=lib/cmake --exclude=include/vtakit "$name"
}

# make_wheel PYTHON: a wheel for the board's Python of the same version as that interpreter.
# A version's headers are the same on every processor, but for pyconfig.h. That file describes the
# processor and its C library, so Debian's for the board's architecture takes its place.
make_wheel() {
  local version folder
  version=$("$1" -c 'import sysconfig; print(sysconfig.get_config_var("py_version_nodot"))')
  folder=$build-cp$version
  mkdir -p "$folder/include"
  ln -sfn "$build/sysroot" "$folder/sysroot"
  cp -r "$("$1" -c 'import sysconfig; print(sysconfig.get_path("include"))')/." "$folder/include"
  cp "$build"/debian/usr/include/"$triplet"/python3.*/pyconfig.h "$folder/include"

  SETUPTOOLS_EXT_SUFFIX=.cpython-$version-$triplet.so \
    "$1" -m pip wheel --quiet --no-deps --wheel-dir dist . \
    --config-settings build-dir="$folder" \
    --config-settings cmake.args="--preset=$preset" \
    --config-settings cmake.define.Python_INCLUDE_DIR="$folder/include" \
    --config-settings wheel.tags="cp$version-cp$version-linux_$machine"
}

# The LGPL asks that libcsv's source be offered wherever its binary is.
fetch_libcsv_source() (
  source cmake/toolchains/private-apt.sh
  private_apt update
  private_apt indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' |
    sort -u >"$apt_folder/sources.list"
  sources=(-o "Dir::Etc::SourceList=$apt_folder/sources.list" -o Dir::Etc::SourceParts=-)
  private_apt "${sources[@]}" update
  mkdir "$apt_folder/libcsv-source"
  (cd "$apt_folder/libcsv-source" && private_apt "${sources[@]}" source --download-only libcsv)
  mv "$apt_folder/libcsv-source" dist
)

if [[ -z ${PYTHON_3_10:-} ]]; then
  tools/conda-env.sh build/python-3.10 python=3.10 pip
  PYTHON_3_10=build/python-3.10/bin/python
fi
mkdir -p dist
[[ -d dist/libcsv-source ]] || fetch_libcsv_source
make_archive
# Debian's Python for the board. The test of the wheels runs it too.
cmake/toolchains/unpack-packages.sh "$preset" "$build/debian" '.*' \
  libpython3-dev libstdc++6 python3-numpy python3-tqdm
make_wheel "$PYTHON_3_10"
make_wheel build/venv/bin/python
