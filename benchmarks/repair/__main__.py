"""Finds failures in the history of a folder of clones, has `stitch ci` fix each, and checks its
claims: python -m benchmarks.repair FOLDER

The clones are only read. Their jobs run in stitch's sandbox, behind a proxy that lets only package
registries through. Cases are cached, and a run with --results resumes where it stopped.
With no --api-key-env, no model is asked.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_cache_path

from benchmarks.field.replaying import like_a_runner
from benchmarks.repair.candidates import Kind
from benchmarks.repair.cases import Case, Finder
from benchmarks.repair.clone import HALVES, Clone, half_of
from benchmarks.repair.judging import judge
from benchmarks.repair.package_caches import shared_package_caches
from benchmarks.repair.tables import Row, tables
from benchmarks.repair.trial import Stitch, result_of
from stitch_action.config.settings import PROVIDERS
from stitch_action.git.command import GitError


def main() -> None:
    options = _options()
    cache, model = options.cache.resolve(), _model_variables(options)
    address = urlsplit(options.base_url or "")
    is_local = address.hostname in ("127.0.0.1", "localhost")
    hosts = [*options.allow, *([] if is_local else filter(None, [address.hostname]))]
    saved = options.results.read_text().splitlines() if options.results.exists() else []
    done = {(row.clone, row.case): row for row in (Row(**json.loads(line)) for line in saved)}
    rows = []
    with (
        like_a_runner(hosts, [address.port] if is_local else []) as (folder, _),
        shared_package_caches(cache / "packages"),
    ):
        stitch = Stitch(folder, cache / "packages", model, options.case_seconds)
        for source in options.sources:
            # A patch is judged with time to spare, or a busy machine would make it look wrong.
            with _skipped_if_damaged(source), Clone(source, cache, options.case_seconds) as clone:
                cases = _find(source, cache, options)
                print(f"{clone.name}: {', '.join(c.name for c in cases)}", file=sys.stderr)
                for case in () if options.find else cases:
                    if not (row := done.get((clone.name, case.name))):
                        row = _try(stitch, clone, case)
                        with options.results.open("a") as file:
                            print(json.dumps(asdict(row)), file=file)
                    rows.append(row)
    print(tables(rows) if rows else "No case was run.")


def _find(source: Path, cache: Path, options: argparse.Namespace) -> list[Case]:
    with Clone(source, cache, options.step_seconds) as clone:
        return Finder(clone).cases(options.kinds, options.most, only_cached=options.cached)


@contextmanager
def _skipped_if_damaged(source: Path) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        print(f"{source.name} is skipped: {error}", file=sys.stderr)


def _try(stitch: Stitch, clone: Clone, case: Case) -> Row:
    place = case.place_in(clone)
    runs = stitch.try_case(clone, case, place)
    results = list(map(result_of, runs))
    verdict, why = judge(clone, case, place, results[-1])
    project = clone.project_at(case.fixed)
    return Row(
        *(clone.name, case.name, half_of(clone.name), case.kind),
        *(project.language, project.committed_at[:10], verdict, why),
        calls=sum(result["usage"]["model_calls"] for result in results),
        tokens=sum(result["usage"]["total_tokens"] for result in results),
        seconds=sum(run.wall for run in runs),
        cpu_seconds=sum(run.cpu for run in runs),
        result=results[-1],
        progress="".join(run.stderr for run in runs),
    )


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clones", type=Path)
    add("--only", nargs="+", metavar="NAME", help="only these clones")
    add("--half", choices=HALVES, help="only this half, by a hash of each clone's name")
    add("--kinds", nargs="+", type=Kind, choices=Kind, default=list(Kind))
    add("--most", type=int, default=3, help="cases of each kind from one clone")
    add("--find", action="store_true", help="find cases, and run none")
    add("--cached", action="store_true", help="look for no new case")
    add("--cache", type=Path, default=user_cache_path("stitch-benchmark"))
    add("--results", type=Path, default=Path(os.devnull), help="gets a JSON line for each case")
    add("--step-seconds", type=int, default=180, help="a slower step gives no case")
    add("--case-seconds", type=int, default=900, help="for stitch, and then for its judge")
    add("--allow", nargs="+", default=[], metavar="HOST", help="more registries")
    add("--api-key-env", metavar="NAME", help="the variable that holds the model's key")
    add("--provider", choices=PROVIDERS, default="openrouter")
    add("--base-url", help="the provider's address, which the proxy then lets through")
    add("--model", help="one model for everything")
    options = parser.parse_args()
    options.sources = [
        git.parent
        for git in sorted(options.clones.resolve().glob("*/.git"))
        if git.parent.name in (options.only or [git.parent.name])
        and options.half in (None, half_of(git.parent.name))
    ]
    if not options.sources:
        parser.error(f"{options.clones} holds no such clone")
    wants_model = options.api_key_env or options.base_url or options.model
    if wants_model and not (options.base_url and os.environ.get(options.api_key_env or "")):
        parser.error("a model needs --base-url, and its key in the variable --api-key-env")
    return options


def _model_variables(options: argparse.Namespace) -> dict[str, str]:
    if not options.api_key_env:
        return {}
    key, url = PROVIDERS[options.provider]
    variables = {key: os.environ[options.api_key_env], url: options.base_url}
    return variables | {"STITCH_PROVIDER": options.provider, "STITCH_MODEL": options.model or ""}


if __name__ == "__main__":
    main()
