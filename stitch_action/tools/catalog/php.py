"""PHP's test runners, linters and formatters."""

from stitch_action.failures import ErrorType
from stitch_action.languages.php import Php
from stitch_action.tools.log_format import PATH, UNFORMATTED, Format
from stitch_action.tools.record import Fix, Narrowing, Role, Tool, any_of

TOOLS = (
    Tool(
        "php",
        Role.OTHER,
        logs=(
            Format(
                "php",
                ErrorType.BUILD,
                r"^(?:PHP )?Parse error: +(?P<message>.*) in (?P<file>.+) on line (?P<line>\d+)$",
                rule="SyntaxError",
            ),
            Format(
                "php",
                ErrorType.LOGIC_ERROR,
                r"^(?:PHP )?Fatal error: +(?:Uncaught (?P<rule>[\w\\]+): )?(?P<message>.*) in "
                r"\S+(?::| on line )\d+$",
                body=r"^Stack trace:|^#\d+ |^  thrown in ",
                details=(r" in (?P<file>\S+?)(?::| on line )(?P<line>\d+)$", *Php.frames),
            ),
        ),
    ),
    Tool(
        "phpunit",
        Role.TEST,
        settings="phpunit.xml*",
        narrowing=Narrowing(r"[\w\\]+::(\w+).*", lambda names: [f"--filter=::({any_of(names)})"]),
        tallies=(
            r"^Tests: (?P<total>\d+), Assertions: (?:.*Skipped: (?P<skipped>\d+))?",
            r"^OK \((?P<total>\d+) tests?, \d+ assertions?\)",
        ),
        logs=(
            Format(
                "phpunit",
                ErrorType.LOGIC_ERROR,
                r'^\d+\) (?P<test>[\w\\]+::\w+(?: with data set (?:#\d+|".*?")|#\d+)?)',
                until=r"^\d+\) |^--$|^(?:FAILURES|ERRORS|WARNINGS)!|^OK\b",
                details=(
                    r"\A.*\n(?P<rule>[\w\\]*(?:Error|Exception)): (?P<message>.*)",
                    r"^(?P<message>Failed asserting .*)",
                    r"\A.*\n(?P<message>.*)",
                    "|".join(Php.frames),
                ),
                # Risky and skipped tests are listed in the same way.
                above=r"^There (?:was|were) \d+ (?:PHPUnit )?(?:(?P<kind>failure|error)"
                r"|(?P<ignore>\w+))|^\d+ tests? (?P<ignore>triggered) ",
            ),
        ),
    ),
    Tool("phpstan", Role.TYPES, settings="phpstan*.neon*", suppressions=r"@?phpstan-ignore[\w-]*"),
    Tool(
        "phpcs",
        Role.LINT,
        (".php",),
        Fix(program="phpcbf", drop_options="--report --report-file --report-checkstyle"),
        aliases=("phpcbf",),
        package="composer:squizlabs/php_codesniffer",
        settings="phpcs.xml* .phpcs.xml*",
        suppressions="phpcs:(?:ignore|disable)",
    ),
    Tool(
        "php-cs-fixer fix",
        Role.FORMAT,
        (".php",),
        Fix(
            ("fix",),
            check_flags="--dry-run",
            drop_flags="--diff --stop-on-violation",
            drop_options="--format",
            before_files="--path-mode=intersection",
        ),
        aliases=("php-cs-fixer check",),
        package="composer:friendsofphp/php-cs-fixer",
        hooks="php-cs-fixer",
        settings=".php-cs-fixer*.php .php_cs*",
        logs=(
            Format(
                "php-cs-fixer",
                ErrorType.FORMAT,
                rf"^ +\d+\) (?P<file>{PATH}\.php)(?: \(.*\))?$",
                needs=r"(?i:php.cs.fixer)|files that can be fixed",
                message=UNFORMATTED,
            ),
        ),
    ),
    Tool(
        "pint",
        Role.FORMAT,
        settings="pint.json",
        logs=(
            Format(
                "pint",
                ErrorType.FORMAT,
                rf"^  \x{{2a2f}} (?P<file>{PATH}\.php)(?: |$)",
                needs=r"files?, .*\d style issues?",
                message=UNFORMATTED,
            ),
        ),
    ),
    Tool("psalm", Role.TYPES),
    Tool("pest", Role.TEST),
)
