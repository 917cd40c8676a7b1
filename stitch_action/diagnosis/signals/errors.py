"""Patterns for error lines, and for harmless lines that look like errors."""

# By weight: how surely a matching line is an error.
ERRORS = {
    1.0: (
        r"\bFAIL(?:ED|URE|URES)?\b",
        r"^\W*(?i:error|fatal|failure|panic)\b(?:\[\w+\])?(?::|\]|!| [A-Z])",
        r"[:)] (?i:(?:fatal )?error)\b ?\w*:",
        r"^[\s*(]*(?:[\w$]+(?:\.|::))*[A-Z]\w*(?:Error|Exception)(?:[:)]| \[|$)",
        r"^\s*(?:not ok \d|[\x{2715}-\x{2718}\x{d7}\x{274c}\x{25cf}] )|\s\x{2716}\s",  # crosses
        r"Traceback \(most recent|panicked at|Segmentation fault|core dumped|Fatal \w+ error",
        r"(?i)\bassert\w* ?(?:error|failed|failure)|\bfailed assert",
        r"^E {2,}\S",
        r"^_{3,} .* _{3,}$|^=+ (?:ERRORS|short test summary info) =+$",
        r"undefined reference|Undefined symbols|^! [A-Z]|^\s*\*\* \(",  # linkers, TeX, Elixir
    ),
    0.7: (
        r"^\s*\d+\) \S|^\s*\d+\) ?$",
        r"(?i)\b[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?|problems?|offenses?)\b",
        r"(?i)\b(?:failed|failures?|errors?)[:=] ?[1-9]",
        r"(?i)^\W*(?:expected|actual|received|got|want)\b.{0,12}:|\bexpected\b.*\b(?:but|got|to)\b",
        r"^(?:diff --git |@@ -\d|--- (?:a/|Expected))",
        r"^\s*[\w./\\-]+\.\w+[:(] ?\d+(?:[:,]\d+)?\)?:? +\S",
        r"(?i)command not found|no such file|permission denied|timed out|\baborted\b|^killed",
        r"^Caused by|^=+\d*=+ ?(?:ERROR|WARNING): |^\s*\*\*\* |: \*\*\* ",
    ),
    0.4: (
        r"(?i)(?:^|[\s\[(])(?:errors?|fail(?:s|ed|ing|ures?)?|exception|fatal)"
        r"(?:$|[\s\]):,!]|\.(?:\s|$))",
        r"(?i)\b(?:cannot|can't|could not|couldn't|unable to|not found|does not exist)\b",
        r"(?i)\b(?:unexpected|invalid|missing|undefined|unresolved|denied|refused|mismatch)\b",
        r"\w(?:Error|Exception)\b|\bERR!|(?i:vulnerab|violation|conflict)",
    ),
}

HARMLESS = (
    # Tests that pass.
    r"^\s*(?:\[\w+\] +)?(?:ok\b|\(pass\) |--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT))",
    r"^\s*(?:\[\w+\] +)?[\x{2705}\x{2713}\x{2714}\x{221a}]",
    r"\b(?:PASS(?:ED)?|SKIP(?:PED)?|XFAIL|STARTED)\b",
    r"\.\.\. ?(?:ok|ignored|skipped)\b|\.{3}(?:Passed|Skipped)$",
    r"^(?:\S+ )?[.sxX]+ *(?:\[ *\d+%\])?$",
    r"^ +Start +\d+: |\. +Passed +[\d.]+ sec$",
    r"^(?:platform \w+ --|rootdir:|plugins:|cachedir:|configfile:)",
    # Installs and builds that go well.
    r"^\W*(?:INFO\W+)?(?:Download(?:ing|ed)|Collecting|Installing|Compiling|Checking|Fetching"
    r"|Unpacking|Selecting|Preparing (?:to|metadata)|Setting up|Processing triggers|Get:\d|Hit:\d"
    r"|Requirement already|Using cached|Resolving deltas|Receiving objects|remote: \w+ing"
    r"|Successfully|Progress|Created wheel|Stored in directory|Obtaining|Getting requirements"
    r"|Attempting uninstall|Building wheels? for|Uninstalling|Found existing|go: downloading)\b",
    r"^\s*[0-9a-f]{12}: (?:Pull|Wait|Verif|Download|Already)",
    r"^ \+ \S+==|\x{2501} [\d.]+/[\d.]+ |^\[notice\] |^npm (?:WARN|warn|notice|http|timing)\b",
    # What build tools say after any failure.
    r"^npm (?:ERR!|error) (?:Test failed\.|This is probably|Failed at the|errno |A complete)",
    r"^info Visit https://yarnpkg|^\* Get more help at|^(?:> )?Run with --(?:stacktrace|info|scan)",
    r"^\[ERROR\] (?:To see the full stack|Re-run Maven|For more information|\[Help \d|After corr)",
    r"^\s*[A-Z]\w+: 0$",  # a count of none
    # The runner's book-keeping.
    r"^\[command\]|^##\[(?:debug|endgroup|command)|^(?:section_(?:start|end)|travis_(?:fold|time)):",
)

# A count of none. Its words are no sign of an error, though the rest of the line may be.
NONE_FAILED = r"(?i)\b0 (?:failed|failures|errors)\b|\b(?:failed|failures|errors)[:=] ?0\b"

WARNING = (r"(?i)^\W*warn(?:ing)?\b|\bwarning:|\wWarning: |\bdeprecat",)

LIBRARY_FRAME = (
    r"^\s*(?:\[\w+\])?\s+at (?:\S+/)?(?:java|jdk|sun|scala|kotlin|org)\.",
    r"^\s*(?:at|from|File|#?\d+:?) .*(?:-packages|node_modules|node:|/gems/|/rustc/|/lib/python)",
)

# A tool's closing summary.
SUMMARY = (
    r"(?i)^\W*(?:found |tests?:? +|test result: \w+\. .*)?"
    r"[1-9]\d* (?:errors?|problems?|failed|failing)\b",
    r"\.{3}Failed$",
)

# A test's own comparison, which may quote any error.
ASSERTION = r"(?i)assert|\bexpect(?:ed)?\b|\bwant\b|DID NOT RAISE"
