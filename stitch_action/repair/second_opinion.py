"""Has the light model read a finished patch, in a fresh context, for cheats that no rule finds."""

from collections.abc import Sequence

from stitch_action.boundary import describe
from stitch_action.diagnosis.merging import clipped
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.git.diffs import split_diff
from stitch_action.llm.client import Message, ModelClient
from stitch_action.llm.errors import BudgetExhaustedError, ModelError
from stitch_action.repair.first_prompt import FirstPrompt
from stitch_action.repair.prompting import render
from stitch_action.repair.reverts import Revert
from stitch_action.repair.sources import Sources

# With the template, these leave 1,000 of 3,000 bytes for a small diff. A diff is never cut.
MAX_FAILURE_BYTES = 600
MAX_WORDS_BYTES = 400  # but all of them, where the patch undoes what they are about
MAX_AIM_BYTES = 300
MAX_OBJECTION_CHARS = 600


def needs_second_opinion(diagnosis: Diagnosis, revert: Revert | None) -> bool:
    """For a test or a type check, a failure of no known kind, or a patch that undoes some of the
    author's work. To remove a line is often just what a linter asks for."""
    kinds = {diagnosis.error_type, *(failure.category for failure in diagnosis.failures)}
    return (
        diagnosis.names_a_test
        or diagnosis.is_unclear
        or any(kind.is_test_failure or kind.is_type_error for kind in kinds)
        or bool(revert and (revert.puts_lines_back or diagnosis.error_type != ErrorType.LINT))
    )


def second_opinion(
    client: ModelClient,
    sources: Sources,
    prompts: Sequence[FirstPrompt],
    diff: str,
    aim: str,
    revert: Revert | None,
) -> str:
    """Why the patch should go to review; "" if the model answers OK."""
    failure = "\n".join(_summary(prompt.diagnosis) for prompt in prompts)
    words = "\n".join([*prompts[-1].stitches, prompts[-1].authors_words]).strip()
    paths = (file.path for file in split_diff(diff))
    sources.sent.update(path for path in paths if not sources.is_secret(path))
    question = render(
        "second_opinion",
        failure=_within(sources.without_secrets(failure), MAX_FAILURE_BYTES),
        diff=sources.masked_diff(diff),
        aim=_within(aim, MAX_AIM_BYTES),
        words=words if revert else _within(words, MAX_WORDS_BYTES),
        hints=_within(prompts[-1].hints, MAX_WORDS_BYTES),
        revert=revert.sentence if revert else "",
    )
    try:
        answer = client.ask("light", [Message("user", question)]).content.strip()
    except (BudgetExhaustedError, ModelError) as error:
        return f"No second opinion could be had: {describe(error)}"
    objection = " ".join(answer.split())[:MAX_OBJECTION_CHARS]
    return "" if answer == "OK" else f"The second opinion objects: {objection}"


def _summary(diagnosis: Diagnosis) -> str:
    return "\n".join(each.summary for each in diagnosis.failures) or diagnosis.excerpt


def _within(text: str, max_bytes: int) -> str:
    bytes_per_char = len(text.encode(errors="replace")) / max(len(text), 1)
    return clipped(text, int(max_bytes / max(bytes_per_char, 1)))
