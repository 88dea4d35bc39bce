# shellcheck shell=bash
# Shared by the scripts: installs what a build needs, and builds. Source it from the repository's root.

build_packages=(
  build-essential cmake ninja-build pkg-config ffmpeg
  libavcodec-dev libavformat-dev libavutil-dev libswresample-dev libswscale-dev
  libcli11-dev libexif-dev libhwy-dev libjpeg-dev libprotozero-dev libpugixml-dev libspdlog-dev
  libtiff-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
)
test_packages=(
  dpkg-dev file libde265-dev libffmpeg-nvenc-dev libgmock-dev libgtest-dev libimage-exiftool-perl
  libopencv-imgproc-dev python3-jsonschema python3-numpy python3-pywt python3-yaml
)
python_packages=(ca-certificates python3-dev python3-venv)
# shellcheck disable=SC2034  # for the scripts that source this
clang_packages=(clang libclang-rt-dev lld llvm) lint_packages=(clang-22 clang-format clang-tidy-22 git shellcheck)

python_tools=$PWD/build-tools/python

# install_packages NAME...: installs those that are missing, and says so first.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the like of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing with apt-get: ${missing[*]}" >&2
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# install_python_tools: fills a virtual environment with what builds, tests and checks the Python code.
install_python_tools() {
  install_packages "${python_packages[@]}"
  cmp --silent scripts/requirements.txt "$python_tools/requirements.txt" && return
  echo "Installing with pip, in $python_tools: the packages of scripts/requirements.txt" >&2
  python3 -m venv --clear "$python_tools"
  # pip's bytecode is worth its time: where Python may write none, each Ray process would compile Ray.
  "$python_tools/bin/pip" install --quiet --disable-pip-version-check -r scripts/requirements.txt
  cp scripts/requirements.txt "$python_tools"
}

# build_preset PRESET [CMAKE_OPTION...]
build_preset() {
  configure "$@"
  cmake --build --preset "$1"
}

# build_program: leaves build/framepipe, made for this machine alone.
build_program() {
  install_packages "${build_packages[@]}"
  configure release -DFRAMEPIPE_BUILD_TESTS=OFF -DFRAMEPIPE_BUILD_PYTHON=OFF -DFRAMEPIPE_NATIVE=ON \
    -DFRAMEPIPE_CUDA=AUTO
  cmake --build --preset release --target framepipe
}

# build_tests [CMAKE_OPTION...]: the program, the library, the Python module and all their tests.
build_tests() {
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  install_python_tools
  build_preset release -DFRAMEPIPE_BUILD_TESTS=ON -DFRAMEPIPE_BUILD_PYTHON=ON -DFRAMEPIPE_NATIVE=OFF \
    -DPython_EXECUTABLE="$python_tools/bin/python" "$@"
}

configure() {
  cmake --log-level=WARNING --preset "$@"
}
