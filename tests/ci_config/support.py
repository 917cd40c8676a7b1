from textwrap import dedent

from stitch_action.ci_config.discovery import check_for_job, find_checks
from stitch_action.ci_config.files import CiFiles
from stitch_action.config.loading import load_config, read_config

WORKFLOW = ".github/workflows/ci.yml"
PIPELINE = ".gitlab-ci.yml"


def reader(files):
    return lambda path: dedent(files[path]).encode() if path in files else None


def _all_in(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    return find_checks(folder, load_config(folder))


def found_in(folder, files):
    return [check for check in _all_in(folder, files) if not check.obstacle]


def left_out_in(folder, files):
    return {check.name: check.obstacle for check in _all_in(folder, files) if check.obstacle}


def commands_in(folder, files):
    return [check.run for check in found_in(folder, files)]


def _where(files):
    return ("github", WORKFLOW) if WORKFLOW in files else ("gitlab", PIPELINE)


def replayed(files, job, step="", command=""):
    read = reader(files)
    return check_for_job(read, read_config(read), *_where(files), job, step, command)


def may_deploy(files, job, branch="topic"):
    platform, path = _where(files)
    return CiFiles(reader(files), platform).rerun_may_deploy(path, [job], branch, "main")
