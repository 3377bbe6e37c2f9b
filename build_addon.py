"""Build the Blender extension: dist/virtualdome-VERSION-PLATFORM.zip, each with every wheel that it needs.

It needs only Python 3.11 or later, and pip.
"""

import argparse
import json
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parent
ADDON = ROOT / "blender_addon"
PYTHONS = ("3.11", "3.13")  # Blender's up to 5.0; and from 5.1, and in Debian 13
# Blender's name for each platform, and the tags of the wheels that run there.
PLATFORMS = {
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_14_0_arm64"],
}


def pip(*arguments: str | Path) -> None:
    if subprocess.run([sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]).returncode:
        sys.exit("error: pip failed, as it says above")


def build(platform: str, own_wheel: Path, out: Path) -> Path:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    path = out / f"virtualdome-{version}-{platform}.zip"
    with TemporaryDirectory() as folder:
        for python in PYTHONS:
            target = [f"--python-version={python}", *(f"--platform={tag}" for tag in PLATFORMS[platform])]
            pip("download", "--no-deps", "--only-binary=:all:", *target, "-r", ADDON / "wheels.lock", "--dest", folder)
        wheels = {f"wheels/{wheel.name}": wheel for wheel in [own_wheel, *sorted(Path(folder).iterdir())]}
        added = {"version": version, "platforms": [platform], "wheels": [f"./{name}" for name in wheels]}
        manifest = "".join(f"{key} = {json.dumps(value)}\n" for key, value in added.items())
        files = {"__init__.py": ADDON / "entry.py", "LICENSE": ROOT / "LICENSE", "CREDITS.md": ROOT / "CREDITS.md"}
        with ZipFile(partial := path.with_suffix(".part"), "w") as archive:
            archive.writestr("blender_manifest.toml", manifest + (ADDON / "blender_manifest.toml").read_text())
            for name, file in (files | wheels).items():
                archive.write(file, name)
    return partial.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", action="append", choices=PLATFORMS, help="by default, all")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        pip("wheel", "--no-deps", ROOT, "--wheel-dir", folder)
        for platform in options.platform or PLATFORMS:
            print(build(platform, next(Path(folder).iterdir()), options.out), flush=True)


if __name__ == "__main__":
    main()
