"""Adds to an unpacked wheel the notice of each library that it bundles, from the Debian package of that library.

usage: add_notices.py FOLDER

It fails for a library that has no notice, or whose licence is unknown or not allowed.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

COMMON_LICENCES = Path("/usr/share/common-licenses")

# Of the library itself, by its file's name. A package's copyright file cannot tell: it also covers programs, tests and
# build scripts, which are often under the GPL. Where there is a choice of licences, this is the one taken.
LIBRARIES_BY_LICENCE = {
    "Apache-2.0": "arrow parquet crypto ssl",
    "BSD-2-Clause": "aec archive lz4 lzf matio protobuf-c sz xxhash",
    "BSD-3-Clause": "FLAC hdf5_serial ogg opus p11-kit ssh2 vorbis vorbisenc zstd",
    "BSD-4-Clause": "sasl2",
    "bzip2-1.0.6": "bz2",
    "curl": "curl",
    "GPL-2.0-or-later": "fftw3 fftw3f",  # refused
    "LGPL-2.0-or-later": "keyutils mp3lame",
    "LGPL-2.1-only": "mpg123",
    "LGPL-2.1-or-later": "acl csv gnutls rtmp sndfile tasn1",
    "LGPL-3.0-or-later": "gmp hogweed idn2 nettle unistring",
    "Libpng": "png16",
    "MIT": "brotlicommon brotlidec ffi icudata icuuc jansson nghttp2 nghttp3 psl xml2 yaml",
    "MIT-style": "com_err gssapi_krb5 k5crypto krb5 krb5support",
    "OLDAP-2.8": "lber ldap",
    "public domain": "lzma",
}
LICENCES = {name: licence for licence, names in LIBRARIES_BY_LICENCE.items() for name in names.split()}

# These do not come from Debian, and `cmake --install` has brought their notices.
INSTALLED_NOTICES = {"arrow": "arrow/LICENSE.txt", "parquet": "arrow/LICENSE.txt"}

HEADING = """\
cvtrain is under the MIT licence. This wheel also holds the shared libraries below, in lib/cvtrain. They are changed
only in their names and search paths, and each can be replaced there. `apt-get source` fetches the Debian sources named.
The other notices in this folder are those of code that is compiled in. Debian's notices refer to the texts that are in
common-licenses here.

"""


class Refusal(Exception):
    pass


def is_bundled_library(file: Path) -> bool:
    is_own = file.name in ("cvtrain", "libcvtrain.so") or file.match("cvtrain-*.so")
    if is_own or not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def dpkg_query(*arguments: str) -> str:
    done = subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        raise Refusal(f"it has no notice: {done.stderr.strip()}")
    return done.stdout


def find_licence(name: str) -> str:
    licence = LICENCES.get(name)
    if not licence:
        raise Refusal(f"its licence is not known; if it is not the GPL alone, add it to {Path(__file__).name}")
    if licence.startswith(("GPL", "AGPL")):
        raise Refusal(f"it is under the {licence} alone")
    return licence


def copy_debian_notice(package: str, notices: Path) -> str:
    """With the licences that it only refers to. Returns its name."""
    notice = Path("/usr/share/doc", package, "copyright")
    if not notice.exists():
        raise Refusal(f"it has no notice: {notice} is missing")
    shutil.copyfile(notice, notices / f"{package}.txt")

    (notices / "common-licenses").mkdir(exist_ok=True)
    referred_to = set(re.findall(r"common-licenses/([\w.-]*\w)", notice.read_text(errors="replace")))
    if "LGPL-3" in referred_to:
        referred_to.add("GPL-3")  # which it is written as an addition to
    for licence in COMMON_LICENCES.iterdir():
        if licence.name in referred_to:
            shutil.copyfile(licence, notices / "common-licenses" / licence.name)
    return f"{package}.txt"


def add_notice(library: Path, notices: Path) -> str:
    """Returns the library's line in the index."""
    original = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)  # auditwheel adds a hash
    name = re.sub(r"^lib|(-[\d.]+)?\.so.*", "", original)  # libldap-2.5.so.0 is ldap
    licence = find_licence(name)

    if name in INSTALLED_NOTICES:
        notice = INSTALLED_NOTICES[name]
        if not (notices / notice).exists():
            raise Refusal(f"it has no notice: {notice} was not installed")
        return f"{library.name}: {licence}; see {notice}"

    package_and_architecture = dpkg_query("--search", f"*/{original}").split(": ")[0]
    source = dpkg_query("--show", "--showformat=${source:Package}=${source:Version}", package_and_architecture)
    notice = copy_debian_notice(package_and_architecture.split(":")[0], notices)
    return f"{library.name}: {licence}; see {notice}; source {source}"


def declare_in_metadata(info: Path, notices: Path) -> None:
    files = sorted(file.relative_to(info / "licenses") for file in notices.rglob("*") if file.is_file())
    fields = "".join(f"License-File: {file}\n" for file in files)

    metadata = info / "METADATA"
    headers, description = metadata.read_text(encoding="utf-8").split("\n\n", 1)
    metadata.write_text(f"{headers}\n{fields}\n{description}", encoding="utf-8")


def main(wheel: Path) -> None:
    (info,) = wheel.glob("*.dist-info")
    (installed_notices,) = wheel.glob("*.data/data/share/doc/cvtrain/notices")
    notices = info / "licenses/notices"
    shutil.copytree(installed_notices, notices)

    lines = []
    problems = []
    for library in filter(is_bundled_library, sorted(wheel.rglob("*"))):
        try:
            lines.append(add_notice(library, notices))
        except Refusal as refusal:
            problems.append(f"{library.name} cannot be bundled, because {refusal}")
    if problems:
        sys.exit("\n".join(problems))

    (notices / "README.txt").write_text(HEADING + "\n".join(lines) + "\n")
    declare_in_metadata(info, notices)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
