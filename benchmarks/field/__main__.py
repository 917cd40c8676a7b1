"""Tries stitch on a folder of clones: python -m benchmarks.field FOLDER

For each clone it asks `doctor` about the main Linux test job, replays that job at HEAD, and has
`stitch ci` fix a formatting break with no model key. The clones are only read. Their jobs run in
stitch's sandbox, behind a proxy that lets only package registries through.
"""

import argparse
import json
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from benchmarks.field.others import OtherRepositories
from benchmarks.field.project import Project
from benchmarks.field.replaying import as_in_the_image, like_a_runner
from benchmarks.field.trial import Attempt, Bench, Trial
from stitch_action.errors import FixError

HEADER = """| repository | language | CI | main job | `doctor` | at HEAD | formatting break |
| --- | --- | --- | --- | --- | --- | --- |"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only these clones")
    parser.add_argument("--doctor", action="store_true", help="ask doctor, and run nothing")
    parser.add_argument("--seconds", type=int, default=600, help="for a replay, and for a fix")
    parser.add_argument("--allow", nargs="+", default=[], metavar="HOST", help="more registries")
    parser.add_argument("--details", type=Path, help="a file that gets a JSON line for each clone")
    parser.add_argument(
        "--others",
        type=Path,
        metavar="FOLDER",
        help="clones named owner+name, for the workflows, hooks and submodules on github.com",
    )
    options = parser.parse_args()
    roots = [git.parent for git in sorted(options.clones.resolve().glob("*/.git"))]
    others = OtherRepositories(options.others)
    chosen = (root for root in roots if root.name in (options.only or [root.name]))
    projects = [Project(root, others.elsewhere) for root in chosen]
    if not projects:
        parser.error(f"{options.clones} holds no such clone")
    trials = []
    print(HEADER)
    with like_a_runner(options.allow) as (folder, proxy), ExitStack() as serving:
        as_in_the_image(folder)
        serving.enter_context(others.served_to_git(folder))
        bench = Bench(folder, proxy, others, options.seconds)
        for project in projects:
            others.files_read.clear()
            trials.append(trial := Trial(project.root.name, project.language, project.platform))
            try:
                bench.ask_doctor(project, trial)
                if not options.doctor:
                    bench.try_out(project, trial)
            except FixError as error:  # such as a CI file that is not valid, or a damaged clone
                trial.replay = Attempt("error", str(error))
            print(row(trial), flush=True)
            if options.details:
                with options.details.open("a") as file:
                    print(json.dumps(asdict(trial)), file=file)
    print(f"\n{totals(trials)}")


def row(trial: Trial) -> str:
    cells = (trial.name, trial.language, trial.platform, trial.job, trial.obstacle or "can replay")
    cells += (_cell(trial.replay), _cell(trial.fix))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def totals(trials: list[Trial]) -> str:
    tried = [trial for trial in trials if trial.replay.outcome != "not tried"]
    in_reach = [trial for trial in tried if not _is_out_of_reach(trial.replay)]
    fixes = [t.fix for t in trials if t.fix.outcome not in ("not tried", "no format check")]

    def agreeing(among: list[Trial]) -> str:
        count = sum((trial.replay.outcome == "green") == (not trial.obstacle) for trial in among)
        return f"{count} of {len(among)}"

    return (
        f"doctor can replay {sum(not trial.obstacle for trial in trials)} of {len(trials)}, and "
        f"{sum(trial.replay.outcome == 'green' for trial in tried)} of {len(tried)} are green.\n"
        f"Its word agrees in {agreeing(tried)}, or {agreeing(in_reach)} without those that failed "
        f"with a host out of reach.\n{sum(fix.outcome == 'proven' for fix in fixes)} of "
        f"{len(fixes)} formatting breaks are fixed and proven; "
        f"{sum(map(_is_out_of_reach, fixes))} failed with a host out of reach."
    )


def _cell(attempt: Attempt) -> str:
    time = f", {attempt.seconds:.0f} s" if attempt.seconds else ""
    hosts = f" (no {', '.join(attempt.refused)})" if _is_out_of_reach(attempt) else ""
    return attempt.outcome + time + hosts


def _is_out_of_reach(attempt: Attempt) -> bool:
    return bool(attempt.refused) and attempt.outcome not in ("green", "proven", "no format check")


if __name__ == "__main__":
    main()
