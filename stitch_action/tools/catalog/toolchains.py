"""One row for each toolchain that a sandbox can install."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Toolchain:
    """Fields that hold several words separate them by spaces. Patterns capture a version."""

    name: str  # as `Check.tools` has it
    programs: str  # the first prints the version
    packages: str  # on conda-forge; the first has the version, and `name=13` only constrains
    left_out: str = ""  # how the names start of dependencies that are large and seldom needed
    needs: str = ""  # other toolchains
    on_runners: bool = False  # a hosted runner has it, so a job may use it without asking
    # Where no number is asked for: a hosted runner's version, if others break many projects.
    default: str = ""
    version_flag: str = "--version"
    wrapper: str = ""  # a project's script that downloads it

    # Where a job asks for a version, from the strongest source to the weakest.
    in_script: str = ""
    overrides: tuple[tuple[str, str], ...] = ()  # files that the toolchain itself obeys
    actions: Mapping[str, str] = field(default_factory=dict)  # each one's input; `@` is its ref
    images: tuple[str, ...] = ()  # patterns for `name:tag` that hold this and little else
    pins: tuple[tuple[str, str], ...] = ()  # files, each with its pattern
    minimums: tuple[tuple[str, str], ...] = ()  # pins only where a set-up action names the file
    old_settings: tuple[str, str] = ("", "")  # files that are for this version unless they name one
    uses_newest: bool = False  # of the versions that a job installs, and not the last one
    aliases: str = ""  # its other names in `.tool-versions`, `mise.toml` and system packages

    # What an installed copy needs. {prefix} is its folder, and {root} the one that really holds
    # bin/ of its first program.
    path: str = "{prefix}/bin"
    env: Mapping[str, str] = field(default_factory=dict)
    as_nightly: Mapping[str, str] = field(default_factory=dict)  # variables that make it act as one
    shims: Mapping[str, str] = field(default_factory=dict)  # shell scripts that go first on PATH
    # Links that let a project find the {found} version under the name of the {wanted} one.
    links: Mapping[str, str] = field(default_factory=dict)
    edits: tuple[tuple[str, str, str], ...] = ()  # a glob for its files, a text and its replacement
    trust_store: str = ""  # a glob, from {root}, for Java's file of certificates
    # What any copy needs in a sandbox, where only the checkout and its {home} can be written.
    installs_into: str = ""  # the folder for the programs that it installs, which is put on PATH
    sandbox_env: Mapping[str, str] = field(default_factory=dict)

    @property
    def program(self) -> str:
        return self.programs.split()[0]


_WHOLE_FILE = r"\A(?:\s*+#.*+)*+\s*+([^\s#\[]++)(?:\s*+#.*+)*+\s*+\Z"
_TAG = r":(\d+(?:\.\d+)*)?.*"
_SDK_VERSION = r'"sdk"\s*:\s*\{[^}]{0,500}?"version"\s*:\s*"'
_GO_FILES = "go.mod go.work"
_GOLANGCI_SETTINGS = ".golangci.yml .golangci.yaml .golangci.toml .golangci.json"
_CHANNEL = r"""^channel *= *["']([^"']+)"""
# conda-forge has no Composer, so the sandbox downloads it from its makers.
_COMPOSER = """set -e
if [ ! -f ~/composer.phar ]; then
  url=https://getcomposer.org/download/latest-stable/composer.phar
  curl -fsSL -o ~/composer.part $url
  echo "$(curl -fsSL $url.sha256)  $HOME/composer.part" | sha256sum -c --quiet
  mv ~/composer.part ~/composer.phar
fi
exec "{prefix}/bin/php" ~/composer.phar "$@"
"""
# conda-forge's GCC passes a run path of its own, so the linker no longer reads LD_RUN_PATH.
# With a linker option, `gcc -v` would try to link.
_GCC = """[ $# -lt 2 ] || set -- ${{LD_RUN_PATH:+"-Wl,-rpath,$LD_RUN_PATH"}} "$@"
exec "{prefix}/bin/${{0##*/}}" "$@"
"""

TOOLCHAINS = (
    Toolchain(
        "go",
        "go gofmt",
        "go",
        on_runners=True,
        version_flag="version",
        actions={"actions/setup-go": "go-version"},
        images=(rf"(?:golang|cimg/go){_TAG}",),
        # Before 1.21, the `go` line named a language version, and many projects need a newer Go.
        pins=((_GO_FILES, r"^toolchain go(\S+)"), (_GO_FILES, r"^go (1\.(?!20)[2-9]\d\S*)")),
        minimums=((_GO_FILES, r"^go (\S+)"),),
        aliases="golang",
        installs_into="{home}/go/bin",
    ),
    Toolchain(
        "golangci-lint",
        "golangci-lint",
        "golangci-lint",
        needs="go",
        actions={"golangci/golangci-lint-action": "version"},
        images=(r"golangci/golangci-lint:v?(\d+(?:\.\d+)*)?.*",),
        pins=((_GOLANGCI_SETTINGS, r"""^\s{0,2}"?version"? *[:=] *["']?(\d)["']?,?\s*(#|$)"""),),
        old_settings=(_GOLANGCI_SETTINGS, "1"),
    ),
    Toolchain("gofumpt", "gofumpt", "gofumpt", needs="go"),
    Toolchain(
        "rust",
        "rustc cargo rustfmt rustdoc",
        "rust",
        left_out="gcc_impl sysroot",
        on_runners=True,
        in_script=r"(?:\bcargo \+|\brustup (?:default|override set|run) |--default-toolchain[ =])"
        r"(\w[\w.-]*)",
        overrides=(
            ("rust-toolchain.toml rust-toolchain", _CHANNEL),
            ("rust-toolchain", _WHOLE_FILE),
        ),
        actions={
            "dtolnay/rust-toolchain": "toolchain @",
            "actions-rust-lang/setup-rust-toolchain": "toolchain",
            "actions-rs/toolchain": "toolchain",
        },
        images=(r"rust:(\d+(?:\.\d+)*|nightly)?.*",),
        shims={"cargo": 'case $1 in +*) shift ;; esac\nexec "{prefix}/bin/cargo" "$@"'},
        as_nightly={"RUSTC_BOOTSTRAP": "1"},
        installs_into="{home}/.cargo/bin",
    ),
    Toolchain("cargo-nextest", "cargo-nextest", "cargo-nextest", left_out="rust", needs="rust"),
    Toolchain(
        "java",
        "java javac jar javadoc",
        "openjdk",
        left_out="fonts-",
        on_runners=True,
        default="17",
        version_flag="-version",
        actions={"actions/setup-java": "java-version", "graalvm/setup-graalvm": "java-version"},
        images=(
            r"(?:openjdk|eclipse-temurin|amazoncorretto|zulu-openjdk|sapmachine):(\d+)?.*",
            r"(?:maven|gradle):(?:.*(?:jdk|temurin|corretto|sapmachine)-?(\d+))?.*",
        ),
        pins=((".java-version", _WHOLE_FILE), (".sdkmanrc", r"^java *= *(\S+)")),
        env={"JAVA_HOME": "{root}"},
        trust_store="**/security/cacerts",
    ),
    Toolchain(
        "maven",
        "mvn",
        "maven",
        left_out="openjdk",
        needs="java",
        on_runners=True,
        default="3.9",
        wrapper="mvnw",
        actions={"stcarolas/setup-maven": "maven-version"},
        images=(rf"maven{_TAG}",),
        pins=((".mvn/wrapper/maven-wrapper.properties", r"^distributionUrl.*maven-([\d.]+)-"),),
    ),
    Toolchain(
        "gradle",
        "gradle",
        "gradle",
        left_out="openjdk",
        needs="java",
        on_runners=True,
        wrapper="gradlew",
        actions={
            "gradle/actions/setup-gradle": "gradle-version",
            "gradle/gradle-build-action": "gradle-version",
        },
        images=(rf"gradle{_TAG}",),
        pins=(("gradle/wrapper/gradle-wrapper.properties", r"^distributionUrl.*gradle-([\d.]+)"),),
    ),
    Toolchain(
        "ktlint",
        "ktlint",
        "ktlint",
        left_out="openjdk",
        needs="java",
        shims={"ktlint": 'exec java -jar "{prefix}/libexec/ktlint/ktlint-cli-all.jar" "$@"'},
    ),
    Toolchain(
        "dotnet",
        "dotnet",
        "dotnet-sdk dotnet",
        on_runners=True,
        overrides=(
            ("global.json", rf'\A(?![^\0]*"latest[FM])[^\0]*?{_SDK_VERSION}([^"]+)'),
            ("global.json", rf'\A(?![^\0]*"latestM)[^\0]*?{_SDK_VERSION}(\d+\.\d+)'),
        ),
        actions={"actions/setup-dotnet": "dotnet-version"},
        images=(rf"dotnet/(?:core/)?sdk{_TAG}",),
        pins=(("global.json", rf"{_SDK_VERSION}(\d+\.\d+)"),),
        uses_newest=True,
        aliases="dotnet-core",
        path="{prefix}/lib/dotnet",
        # Only one runtime is installed, and a project may target older ones too.
        env={"DOTNET_ROOT": "{prefix}/lib/dotnet", "DOTNET_ROLL_FORWARD": "Major"},
        links={"lib/dotnet/sdk/{wanted}": "{found}"},
        sandbox_env={"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1"},
    ),
    Toolchain(
        "pwsh",
        "pwsh",
        "powershell",
        on_runners=True,
        sandbox_env={"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"},
    ),
    Toolchain(
        "ruby",
        "ruby bundle bundler gem rake",
        "ruby",
        on_runners=True,
        default="3",
        actions={"ruby/setup-ruby": "ruby-version", "actions/setup-ruby": "ruby-version"},
        images=(rf"ruby{_TAG}",),
        pins=((".ruby-version", _WHOLE_FILE), ("Gemfile", r"""^ruby +["'](\d[\d.]*)""")),
        # As it comes, it keeps gems and their programs in its own folder, which is read-only.
        edits=(
            ("etc/gemrc", "gemhome:", "unused:"),
            ("lib/ruby/*/*/rbconfig.rb", '_RELATIVE"] = "yes"', '_RELATIVE"] = "no"'),
        ),
        sandbox_env={"GEM_HOME": "{home}/.local"},  # its bin/ is on PATH
    ),
    Toolchain(
        "php",
        "php composer",
        "php",
        needs="curl",
        on_runners=True,
        actions={"shivammathur/setup-php": "php-version"},
        images=(rf"php{_TAG}", r"composer:().*"),
        pins=((".php-version", _WHOLE_FILE),),
        shims={"composer": _COMPOSER},
    ),
    Toolchain(
        "bun",
        "bun bunx",
        "bun",
        actions={"oven-sh/setup-bun": "bun-version"},
        images=(rf"oven/bun{_TAG}",),
        pins=((".bun-version", _WHOLE_FILE), ("package.json", r'"packageManager": *"bun@([\d.]+)')),
    ),
    Toolchain(
        "deno",
        "deno",
        "deno",
        actions={"denoland/setup-deno": "deno-version"},
        images=(r"denoland/deno:(?:[a-z]+-)?(\d+(?:\.\d+)*)?.*",),
        sandbox_env={"DENO_NO_UPDATE_CHECK": "1"},
    ),
    Toolchain(
        "terraform",
        "terraform",
        "terraform",
        actions={"hashicorp/setup-terraform": "terraform_version"},
        images=(rf"hashicorp/terraform{_TAG}",),
        pins=((".terraform-version", _WHOLE_FILE),),
        sandbox_env={"CHECKPOINT_DISABLE": "1"},
    ),
    Toolchain(
        "gcc",
        "gcc g++ cc c++ ar ld ranlib gcov pkg-config",
        "gxx binutils pkg-config",
        on_runners=True,
        default="13",
        in_script=r"\b(?:gcc|g\+\+)-(\d+)\b",
        images=(rf"gcc{_TAG}",),
        shims=dict.fromkeys(("gcc", "g++", "cc", "c++"), _GCC),
        links={f"{at}/{c}-{{wanted}}": c for at in ("bin", "shims") for c in ("gcc", "g++")},
    ),
    Toolchain(
        "clang",
        "clang clang++",
        # With sanitizers and coverage tools. An older Clang cannot read the newest GCC's headers.
        "clangxx clang compiler-rt llvm-tools gxx=13",
        needs="gcc",
        on_runners=True,
        default="18",  # as on ubuntu-24.04; each release adds warnings that -Werror makes fatal
        in_script=r"\bclang(?:\+\+)?-(\d+)\b",
        env={"LD_RUN_PATH": "{prefix}/lib"},  # the system's C++ library may be too old
        links={"bin/clang++-{wanted}": "clang++"},
    ),
    Toolchain(
        "cmake",
        "cmake ctest cpack ninja",
        "cmake ninja",
        needs="gcc",
        on_runners=True,
        default="3",  # CMake 4 refuses many older projects
        actions={
            "lukka/get-cmake": "cmakeVersion",
            "jwlawson/actions-setup-cmake": "cmake-version",
        },
    ),
    Toolchain(
        "autoconf",
        "autoconf autoreconf autoheader automake aclocal libtoolize",
        "autoconf automake libtool pkg-config",
        needs="gcc",
        on_runners=True,
    ),
    Toolchain("meson", "meson", "meson ninja", needs="gcc"),
    Toolchain(
        "protoc",
        "protoc",
        "libprotobuf",
        actions={"arduino/setup-protoc": "-"},  # its numbers are not those of the package
        aliases="protobuf-compiler",
    ),
    Toolchain(
        "dart",
        "dart",
        "dart-sdk",
        actions={"dart-lang/setup-dart": "sdk"},
        images=(rf"dart{_TAG}",),
        sandbox_env={"DASH__SUPPRESS_ANALYTICS": "true"},
    ),
    Toolchain(
        "elixir",
        "elixir mix",
        "elixir",
        version_flag="--short-version",
        actions={"erlef/setup-beam": "elixir-version"},
        images=(rf"elixir{_TAG}",),
    ),
    Toolchain("just", "just", "just", actions={"extractions/setup-just": "just-version"}),
    Toolchain(
        "task",
        "task",
        "go-task",
        actions=dict.fromkeys(("arduino/setup-task", "go-task/setup-task"), "version"),
    ),
    *(Toolchain(name, name, name) for name in ("valgrind", "doxygen", "pandoc", "zsh", "fish")),
    *(
        Toolchain(name, name, name, on_runners=True)
        for name in ("curl", "wget", "jq", "shellcheck", "bison", "flex")
    ),
    *(Toolchain(name, name, name, on_runners=True, version_flag="-v") for name in ("unzip", "zip")),
    # These two are in stitch's image. Other versions come from npm and uv where they can.
    Toolchain(
        "node",
        "node",
        "",
        default="24",
        in_script=r"\bnvm (?:install|use) (?:--\S+ )*(v?[\d.]+)",
        actions={"actions/setup-node": "node-version", "pnpm/setup": "runtime"},
        images=(rf"node{_TAG}",),
        pins=((".nvmrc .node-version", _WHOLE_FILE),),
        aliases="nodejs",
        sandbox_env={"NPM_CONFIG_PREFIX": "{home}/.local", "PNPM_HOME": "{home}/.local/bin"},
        installs_into="{home}/.local/bin/bin",  # pnpm's, since its release 11
    ),
    Toolchain(
        "python",
        "python",
        "",
        in_script=r"\buv (?:python install|(?:run|sync|venv) [^\n]{0,200}?--python)[ =](3\.\d+)",
        actions=dict.fromkeys(
            ("actions/setup-python", "astral-sh/setup-uv", "pdm-project/setup-pdm"),
            "python-version",
        ),
        images=(r"python:(\d+(?:\.\d+)?)?.*", r"uv:(?:.*python(\d+(?:\.\d+)?))?.*"),
        pins=((".python-version", r"\A\s*([^\s#]+)"),),
    ),
)

# Programs that a forge's runner has, or a set-up action brings. Some have no row above.
RUNNER_PROGRAMS = {
    *("docker", "docker-compose", "podman", "kind", "nix", "bazel", "bazelisk"),
    *("swift", "mix", "rebar3", "dart", "flutter", "sbt", "cabal", "stack", "julia", "zig"),
}
# Images that hold a system and no toolchain.
PLAIN_IMAGES = r"(?:debian|ubuntu|buildpack-deps|alpine|fedora):.*"
# Actions that install the tools which an input names; `@` is the action's ref.
INSTALLER_ACTIONS = {"taiki-e/install-action": "tool @", "baptiste0928/cargo-install": "crate"}
