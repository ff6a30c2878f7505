"""Set a project up as an exhibit describes it."""

import subprocess

import pytest

from tests.integrity.gallery import FILES


@pytest.fixture
def stage(project):
    """Commits the exhibit's story and files, and does what its script does unless told to wait."""

    def stage(exhibit, files=FILES, done=True):
        project.story(exhibit.check, files=files | exhibit.files, write=["**"], extra=exhibit.extra)
        if done:
            subprocess.run(["bash", "-ec", exhibit.script], cwd=project.root, check=True)
        return project

    return stage
