"""Patterns for faults in how a job is set up. Only a failed step's last lines are searched."""

_SECRET = (
    r"(?:(?:\b|_)(?i:tokens?|secrets?|(?:api|access|private|ssh|signing)[ _-]?keys?|credentials?"
    r"|password|service[ _-]account)\b|(?i:\benv(?:ironment)?[ _-]var\w*)"
    r"|\b[A-Z][A-Z0-9_]*_(?:KEY|URL|URI|ID|JSON|HOST)\b)"
)
_IS_ABSENT = (
    r"(?i:\b(?:not (?:be |been )?(?:set|found|valid|configured|defined|provided|specified|supplied)"
    r"|missing|invalid|expired|revoked|empty|unset|required|must be (?:set|provided|defined))\b)"
)
_LACKS = r"(?i:\b(?:missing|invalid|incorrect|no|without|requires?|provide|specify|set)\b)"
# A parser has tokens too.
NOT_A_SECRET = r"(?i)(?:unexpected|expected|before) token"

# A tool says so in its own words, whatever the step was for.
STATED = (
    # Rights.
    r"(?i)protected branch|repository rule violations|refusing to allow an? .* to (?:create|update)"
    r"|GitHub Actions is not permitted|write access to repository not granted"
    r"|denied: (?:permission_denied|installation not allowed|requested access)"
    r"|\bnot authorized\b|ssh: (?:handshake failed: ssh: unable to auth|no key found)"
    r"|Host key verification failed|Load key .*: (?:invalid format|error in libcrypto)"
    r"|Could not resolve hostname ?:|ACTIONS_ID_TOKEN_REQUEST"
    r"|(?:Unable to locate|Could not load(?: the default)?) credentials|DefaultCredentialsError",
    # Signing an app.
    r"(?i)keystore (?:file .* not found|was tampered|password was incorrect)|SigningConfig \S+ is "
    r"|Failed to read key .* from store|gpg: .*no secret key"
    r"|error\b.*(?:signing (?:certificate|identity)|provisioning|development team|no profiles)",
    # Settings that a job has to bring.
    r"(?i:\benv(?:ironment)? var\w*\b.{0,60}\b(?:is|are) (?:missing|required)"
    r"|missing .{0,30}\benv(?:ironment)? var|environment variable not found)"
    r"|google-services\.json is missing|SDK location not found|user account is required"
    r"|licences have not been accepted|Java home supplied is invalid|JAVA_HOME is (?:not )?set"
    r"|failed to verify that your server is running",
    # The step runs in the wrong folder, or before the files are there.
    r"error occurred trying to start process|Could not open requirements file"
    r"|Could not read package\.json|ERR_PNPM_NO_(?:SCRIPT|PKG_MANIFEST|IMPORTER_MANIFEST)"
    r"|: can't open file '|failed to read dockerfile|no configuration file provided"
    r"|there is no POM in this directory|does not contain a Gradle build|GradleWrapperMain"
    r"|\bMSB10(?:03|09|11)\b|could not find `Cargo\.toml`|go\.mod file not found"
    r"|No pubspec\.yaml file found|could not find a pyproject\.toml|Could not locate Gemfile"
    r"|does not appear to contain CMakeLists|^ERROR: file or directory not found",
    # The task, the program or its settings do not exist.
    r"Task '\S+' not found in|Command \"\S+\" not found|could not determine executable to run"
    r"|^\S*python[\d.]*(?:\.exe)?: No module named|Failed to spawn: `|Unable to locate executable"
    r"|ESLint couldn't find|How would you like to configure ESLint|No files matching the pattern"
    r"|No tests found, exiting|No test files found|Error: no test specified|no tests ran in "
    r"|Executable doesn't exist at|repository name must be lowercase",
    # The job installs the wrong release of a toolchain.
    r"(?i:invalid (?:source|target) release)|release version \d+ not supported|requires Java \d+"
    r"|(?i:\b(?:node(?:\.?js)?|python|java|jdk|ruby|php|xcode)\b(?: version)? \W*v?[\d.]+\S* "
    r"(?:is (?:required|not supported|unsupported)|or (?:higher|later|newer) is required)"
    r"|(?:upgrade|update) (?:your )?node|requires node(?:\.?js)? (?:version|[>v\d]))"
    r"|Node\.js version .* is required|engine \"node\" is incompatible|requires a different Python"
    r"|\bNETSDK1045\b|Multiple versions of pnpm|No pnpm version is specified",
)

# The words that any program may use.
NO_ACCESS = (
    rf"{_SECRET}.{{0,40}}{_IS_ABSENT}|{_LACKS}.{{0,30}}{_SECRET}",
    r"KeyError\W+[A-Z]+_[A-Z_]+'",  # from os.environ
    r"(?i)\b(?:unauthori[sz]ed|unauthenticated|forbidden|not (?:logged in|authenticated))\b"
    r"|\b(?:access|permission)[ _]?(?:is )?denied|insufficient[ _](?:permission|scope|privilege)"
    r"|(?:not have|lacks?|missing) .{0,20}permission|(?:error|status|code|HTTP)\W+40[13]\b"
    r"|(?:authentication|authorization|login) (?:failed|error|required)"
    r"|(?:failed|unable) to (?:authenticate|log ?in)|(?:please|must) log ?in",
)
MISUSE = (
    r"(?i)^\W*usage:|--help\W* for |\bhelp\W* to see|unbound variable|bad substitution"
    r"|\b(?:unknown|unrecognized|invalid|unsupported|missing(?: required)?) "
    r"(?:(?:sub)?command|option|flag|switch|input)s?\b|(?:requires|needs|expected) \w+ argument"
    r"|arguments are required|flag provided but not defined|(?:invalid|error in) config"
    r"|^\S*sh: .*(?:syntax error|unexpected EOF)",
    r"(?:exit (?:code|status)|exited with(?: code)?|\] Error) 12[67]\b",  # could not be started
)
NOT_THERE = (
    r"(?i)no such file|\bENOENT\b|\b404\W+not found|(?:error|status|code|HTTP)\W+404\b"
    r"|\b(?:file|path|folder|directory|project|repository|bucket|site|branch)\b.{0,120}"
    r"\b(?:not (?:be )?found|does not exist|doesn't exist)|no files (?:were )?found"
    r"|not a git repository|not found (?:in|on) \W?PATH|is not installed",
)
