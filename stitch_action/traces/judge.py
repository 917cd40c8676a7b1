"""Where there is a trace and no check, a model reads each commit and says if the bug is there."""

import re

from stitch_action.config.settings import Settings
from stitch_action.errors import FixError
from stitch_action.llm.client import Message, ModelClient
from stitch_action.llm.errors import UnusableReplyError
from stitch_action.repair.prompting import render
from stitch_action.repair.sources import Sources, shorten
from stitch_action.traces.evidence import Evidence
from stitch_action.traces.history import History
from stitch_action.traces.locating import Locator
from stitch_action.traces.search import Verdict
from stitch_action.traces.spans import Place

MAX_FILES = 6
MAX_SOURCE_CHARS = 36_000
MAX_UNREADABLE_REPLIES = 3
_VERDICT = re.compile(r"(?:\bverdict\W{1,8}|^\W{0,4}(?=\w+\W{0,4}$))(good|bad|skip)\b", re.I | re.M)
_VERDICTS: dict[str, Verdict] = {"good": "good", "bad": "bad", "skip": "skip"}


class ModelJudge:
    name = "the model's reading of the source"

    def __init__(self, evidence: Evidence, history: History, settings: Settings) -> None:
        self.client = ModelClient(settings)
        if not self.client.available:
            raise FixError(
                f"Bisecting needs --check, or a model to judge by. Set {settings.key_variable}."
            )
        self._history, self._config = history, settings.config
        self._context = evidence.context()
        one_for_each_file: dict[str, Place] = {}
        for place in evidence.places:
            one_for_each_file.setdefault(place.path, place)
        self._places = list(one_for_each_file.values())[:MAX_FILES]
        self._verdicts: dict[str, Verdict] = {}
        self._unreadable = 0
        self.files_sent: set[str] = set()

    def probe(self, commit: str) -> Verdict:
        """Commits that agree in those files get one verdict, and cost one call."""
        with self._history.workspace() as workspace:
            sources = Sources(workspace, self._config, workspace.files())
            found = filter(None, map(Locator(workspace, self._config).find, self._places))
            files = {at.path: self._excerpt(sources.lines_if_any(at.path), at.line) for at in found}
            trace = sources.without_secrets(self._context)
        self.files_sent |= {path for path, text in files.items() if text}
        question = render("judge_commit", trace=trace, files=files)
        if question not in self._verdicts:
            self._verdicts[question] = self._ask(question)
        return self._verdicts[question]

    def why_bad(self, commit: str) -> str:
        return "with --check, a command would judge in its place"

    def _excerpt(self, lines: list[str], line_number: int) -> str:
        """All of a file that fits, else the part around the line that the trace names."""
        room, text = MAX_SOURCE_CHARS // len(self._places), "\n".join(map(shorten, lines))
        middle = sum(len(shorten(line)) + 1 for line in lines[:line_number])
        start = max(0, min(middle - room // 2, len(text) - room))
        return text[start : start + room]

    def _ask(self, question: str) -> Verdict:
        try:
            said = _VERDICT.findall(self.client.ask("heavy", [Message("user", question)]).content)
        except UnusableReplyError:
            said = []
        if said:
            return _VERDICTS[said[-1].lower()]
        self._unreadable += 1
        if self._unreadable == MAX_UNREADABLE_REPLIES:
            raise FixError("The model keeps giving no verdict. Use --check, or another --model.")
        return "skip"
