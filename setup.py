"""Puts the dashboard inside the package when a wheel is built. All else is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithDashboard(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            target = Path(self.build_lib, "composite_core", "dashboard")
            skipped = shutil.ignore_patterns("__pycache__")
            for folder in ("pages", ".streamlit"):
                shutil.copytree(folder, target / folder, ignore=skipped, dirs_exist_ok=True)
            shutil.copy("app.py", target)


setup(cmdclass={"build_py": BuildWithDashboard})
