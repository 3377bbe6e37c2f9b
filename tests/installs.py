"""The extension's zip, installed as a user installs it, in a real Blender that has never seen the project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLENDER = os.environ.get("BLENDER") or shutil.which("blender")
MODULE = "bl_ext.user_default.virtualdome"


def build(folder, *platforms):
    options = [f"--platform={name}" for name in platforms]
    subprocess.run([sys.executable, ROOT / "build_addon.py", *options, "--out", folder], check=True)
    return sorted(folder.glob("*.zip"))


class Blender:
    def __init__(self, folder):
        clean = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.environment = clean | {"BLENDER_USER_RESOURCES": str(folder / "user")}
        (self.archive,) = build(folder, "linux-x64")
        installed = self("--command", "extension", "install-file", "--repo", "user_default", "--enable", self.archive)
        assert installed.returncode == 0 and "Error" not in installed.stdout + installed.stderr, installed
        self.python("bpy.context.preferences.view.show_splash = False; bpy.ops.wm.save_userpref()")

    def __call__(self, *arguments):
        command = [BLENDER, "--offline-mode", "-noaudio", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def python(self, code, *arguments):
        result = self("-b", *arguments, "--python-exit-code", "1", "--python-expr", f"import bpy\n{code}")
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout
