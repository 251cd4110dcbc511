"""Makes an ELF file use private copies of the libraries that not every system has.

The copies get new file names and new symbol names. TensorFlow makes the symbols of its own
protobuf, RE2 and others visible to every later library, and those must not replace ours.
"""

import argparse
import fcntl
import functools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

PREFIX = "libkiln-"
SYSTEM = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so|ld-linux)")


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


@functools.cache
def exports_of(library: Path) -> frozenset[str]:
    """The symbols of type A are only the names of versions."""
    lines = output_of("nm", "--dynamic", "--defined-only", library)
    return frozenset(re.findall(r" [^A] ([^@\n]+)", lines))


class Bundler:
    def __init__(self, build: Path, patchelf: Path, file: Path) -> None:
        self.build, self.patchelf = build, patchelf
        self.paths = {
            name: Path(path)
            for name, path in re.findall(r"(\S+) => (/.+) \(", output_of("ldd", file))
        }

    def redirect(self, file: Path, own: frozenset[str] = frozenset()) -> None:
        """Points `file` at the copies, and renames their symbols and `own` in it."""
        symbols, kept = set(own), set[str]()
        for name in output_of(self.patchelf, "--print-needed", file).split():
            if name.startswith("libstdc++") and name in self.paths:
                kept |= exports_of(self.paths[name])
            elif not SYSTEM.match(name) and not name.startswith((PREFIX, "libtfkiln.")):
                output_of(self.patchelf, "--replace-needed", name, self.copy(name), file)
                symbols |= exports_of(self.paths[name])
        self.rename(file, symbols - kept, "kiln")

    def rename(self, file: Path, symbols: set[str], prefix: str) -> None:
        with tempfile.NamedTemporaryFile("w") as names:
            names.writelines(f"{symbol} {prefix}{symbol}\n" for symbol in sorted(symbols))
            names.flush()
            if symbols:
                output_of(self.patchelf, "--rename-dynamic-symbols", names.name, file)

    def isolate(self, library: Path, copy: Path) -> None:
        """Copies a library that has a protobuf inside, which must not meet any other."""
        shutil.copyfile(library, copy)
        output_of(self.patchelf, "--set-soname", copy.name, copy)
        self.rename(copy, {each for each in exports_of(library) if "protobuf" in each}, "own")
        self.copy_licence(library.resolve())

    def copy(self, name: str) -> str:
        """Copies a library and its licence unless that is done, and returns its new name."""
        source = self.paths[name].resolve()
        private = self.build / "lib" / (PREFIX + name.removeprefix("lib"))
        if not private.exists() or private.stat().st_mtime < source.stat().st_ctime:
            draft = self.build / private.name
            shutil.copyfile(source, draft)
            output_of(self.patchelf, "--set-soname", private.name, draft)
            output_of(self.patchelf, "--set-rpath", "$ORIGIN", draft)
            self.redirect(draft, exports_of(source))
            self.copy_licence(source)
            draft.replace(private)
        return private.name

    def copy_licence(self, library: Path) -> None:
        if shutil.which("dpkg-query"):
            package = output_of("dpkg-query", "--search", f"*/{library.name}").partition(":")[0]
            shutil.copyfile(
                f"/usr/share/doc/{package}/copyright", self.build / "licenses" / f"{package}.txt"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("build", type=Path, help="the copies go in its lib/ and licenses/")
    parser.add_argument("--patchelf", type=Path, required=True)
    parser.add_argument("--isolate", type=Path, metavar="COPY", help="make a copy to link to")
    args = parser.parse_args()
    (args.build / "licenses").mkdir(exist_ok=True)
    with (args.build / "bundle.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        bundler = Bundler(args.build, args.patchelf, args.file)
        if args.isolate:
            bundler.isolate(args.file, args.isolate)
        else:
            bundler.redirect(args.file)


if __name__ == "__main__":
    main()
