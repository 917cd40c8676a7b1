"""The libraries that jobs install with apt, apk or dnf, and their packages on conda-forge.

A system package that holds a program is a row in `catalog/toolchains.py`.
"""

import re
from collections.abc import Sequence

_INSTALLERS = ("apt", "apt-get", "apk", "dnf", "yum")
# The packages of each, and a pattern for its name on Debian, Alpine and Fedora, less `lib` and
# `-dev` or `-devel`.
_LIBRARIES = {
    "alsa-lib": r"asound2|alsa-lib",
    "benchmark": r"benchmark",
    "brotli": r"brotli",
    "bzip2": r"bz2|bzip2",
    "c-ares": r"c-ares",
    "cairo": r"cairo2?",
    "cmocka": r"cmocka",
    "cunit": r"cunit1?",
    "dbus": r"dbus(-1)?",
    "eigen": r"eigen3?",
    "expat": r"expat1?",
    "fftw": r"fftw3?",
    "fmt": r"fmt",
    "freetype": r"freetype6?",
    "gflags": r"gflags",
    "giflib": r"gif(lib)?",
    "glib": r"glib2?(\.0)?",
    "glog": r"(google-)?glog",
    "gmp": r"gmp3?",
    "gnutls": r"gnutls(28)?",
    "gsl": r"gsl",
    "gtest": r"gtest|gmock",
    "hdf5": r"hdf5",
    "icu": r"icu",
    "jansson": r"jansson",
    "json-c": r"json-c",
    "libarchive": r"archive",
    "libboost-devel": r"boost.*",
    "libcap": r"cap",
    "libcurl": r"curl(4-\w+)?",
    "libedit": r"edit",
    "libevent": r"event",
    "libffi": r"ffi",
    "libflac": r"flac",
    "libgcrypt": r"gcrypt(20)?",
    "libgit2": r"git2",
    "libjpeg-turbo": r"jpeg(-turbo8?)?",
    "libmagic": r"magic",
    "libogg": r"ogg",
    "libopus": r"opus",
    "libpcap": r"pcap(0\.8)?",
    "libpng": r"png",
    "libpq": r"pq|postgresql",
    "libprotobuf": r"protobuf",
    "libsndfile": r"sndfile1?",
    "libsodium": r"sodium",
    "libssh2": r"ssh2(-1)?",
    "libtiff": r"tiff5?",
    "libudev": r"udev",
    "libusb": r"usb(-1\.0-0|1)?",
    "libuuid": r"uuid",
    "libuv": r"uv1?",
    "libvorbis": r"vorbis",
    "libwebp": r"webp",
    "libxml2-devel": r"xml2",
    "libxslt": r"xslt1?",
    "libzip": r"zip",
    "lz4-c": r"lz4",
    "ncurses": r"ncursesw?5?",
    "nlohmann_json": r"nlohmann-json3?",
    "oniguruma": r"onig(uruma)?",
    "openblas": r"openblas",
    "openssl": r"(open)?ssl[\d.]*",
    "pcre": r"pcre3?",
    "pcre2": r"pcre2",
    "readline": r"readline",
    "sdl": r"sdl(1\.2)?",
    "sdl2 xorg-xorgproto": r"sdl2",
    "snappy": r"snappy",
    "sqlite": r"sqlite3?",
    "tbb-devel": r"tbb",
    "xorg-libx11 xorg-xorgproto": r"x11",
    "xz": r"lzma|xz",
    "yaml": r"yaml",
    "zeromq": r"zmq3?|zeromq",
    "zlib": r"z|zlib(1g)?",
    "zstd": r"zstd",
}
# The release that distributions have, where conda-forge's newest breaks many projects.
LIBRARY_VERSIONS = {"openssl": "3"}
# What code is built against or imports, other than what comes with a compiler or with Python.
_IS_LIBRARY = re.compile(
    r"(?!libc6?-|libstdc|libgcc|musl-|glibc-|python[\d.]*-dev|ruby-dev).+-dev(el)?(:\w+)?"
    r"|py(thon)?3?-(?!pip|venv|dev|setuptools|wheel|is-).+"
)
# A hosted runner has these, so a job builds against them without asking.
_ON_RUNNERS = ("openssl", "sqlite", "yaml", "zlib")
_NOT_FOUND = re.compile(
    r"Package '?(?:lib)?(\w{1,40})[\d.-]{0,9}'?(?:, required by [^\n]{1,80},| was)? not found"
    r"|fatal error: '?(\w{1,40})(?:/\w{1,40})?\.h\b"
    r"|Could NOT find (\w{1,40})"
)


def system_packages(command: Sequence[str]) -> Sequence[str]:
    """The words of a command that may name a system package which it installs."""
    return command[1:] if command and command[0] in _INSTALLERS else ()


def is_library(package: str) -> bool:
    return bool(_IS_LIBRARY.fullmatch(package))


def conda_library(package: str) -> str | None:
    """conda-forge's package for the same library."""
    same = (
        name
        for name, pattern in _LIBRARIES.items()
        if re.fullmatch(rf"(lib)?({pattern})-dev(el)?", package)
    )
    return next(same, None)


def runners_libraries(output: str) -> list[str]:
    """Those that pkg-config, a compiler or CMake did not find, and the job's runner had."""
    names = ("".join(groups).lower() for groups in _NOT_FOUND.findall(output))
    libraries = {conda_library(f"{name}-dev") for name in set(names)}
    return [library for library in _ON_RUNNERS if library in libraries]
