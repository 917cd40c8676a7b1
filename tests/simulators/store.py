"""The forge's bare repository. Loose objects and refs are written directly: a git process for
each would be much of a test's time."""

import hashlib
import os
import subprocess
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Mapping

CONFIG = """
[core]
bare = true
repositoryformatversion = 0
fsync = none
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
[http]
receivepack = true
[receive]
autogc = false
[pack]
threads = 1
"""
CLONE_CONFIG = """
[core]
repositoryformatversion = 0
fsync = none
[remote "origin"]
url = "{origin}"
fetch = +refs/heads/*:refs/remotes/origin/*
"""


class Store:
    def __init__(self, path):
        self.path = path
        for folder in ("objects", "refs"):
            (path / folder).mkdir(parents=True)
        (path / "HEAD").write_text("ref: refs/heads/main\n")
        (path / "config").write_text(CONFIG)
        self.env = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self._trees, self._blobs, self._commits = {}, {}, {}

    def git(self, *args, stdin=b"", env=None, check=True):
        env = self.env | {"GIT_DIR": str(self.path)} | (env or {})
        done = subprocess.run(["git", *args], input=stdin, env=env, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def text(self, *args, **options):
        return self.git(*args, **options).decode().strip()

    def refs(self):
        """{ref: sha}. Nothing here packs refs, so each is a file."""
        refs, start = {}, len(f"{self.path}/")
        for folder, _, names in os.walk(self.path / "refs"):
            for name in names:
                with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 - quicker
                    refs[f"{folder[start:]}/{name}"] = file.read().decode().strip()
        return refs

    def set_ref(self, name, sha):
        if not sha:
            self.git("update-ref", "-d", name)
            return
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        self._write(self.path / name, f"{sha}\n".encode())

    def resolve(self, revision):
        if revision in self._trees:
            return revision
        refs = self.refs()
        if f"refs/heads/{revision}" in refs and f"refs/tags/{revision}" not in refs:
            return refs[f"refs/heads/{revision}"]
        name = f"{revision}^{{commit}}"
        return self.text("rev-parse", "-q", "--verify", "--end-of-options", name, check=False)

    def tree(self, sha):
        """{path: (mode, id)} of a commit or a tree."""
        if not sha:
            return {}
        if sha not in self._trees:
            lines = os.fsdecode(self.git("ls-tree", "-r", "-z", sha)).split("\0")[:-1]
            entries = (line.split("\t", 1) for line in lines)
            self._trees[sha] = {path: tuple(about.split()[::2]) for about, path in entries}
        return self._trees[sha]

    def blob(self, sha):
        if sha not in self._blobs:
            self._blobs[sha] = self.git("cat-file", "blob", sha)
        return self._blobs[sha]

    def add_blob(self, content):
        sha = self._add_object("blob", content)
        self._blobs[sha] = content
        return sha

    def add_tree(self, entries):
        rows, folders = {}, defaultdict(dict)
        for path, entry in entries.items():
            name, _, rest = path.partition("/")
            if rest:
                folders[name][rest] = entry
            else:
                rows[os.fsencode(name)] = entry
        for name, inside in folders.items():  # git sorts a folder as if a slash ended its name
            rows[os.fsencode(f"{name}/")] = ("40000", self.add_tree(inside))
        body = b"".join(
            b"%s %s\0%s" % (mode.encode(), name.rstrip(b"/"), bytes.fromhex(sha))
            for name, (mode, sha) in sorted(rows.items())
        )
        return self._add_object("tree", body)

    def add_commit(self, entries, parents, message, author):
        tree = self.add_tree(entries)
        person = f"{author} <{author}@example.com> {int(time.time())} +0000"
        headers = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines = [*headers, f"author {person}", f"committer {person}", "", message]
        sha = self._add_object("commit", "\n".join(lines).encode())
        self._trees[sha] = entries
        self._commits[sha] = (tree, list(parents), author, message)
        return sha

    def _add_object(self, kind, content):
        stored = b"%s %d\0%s" % (kind.encode(), len(content), content)
        sha = hashlib.sha1(stored).hexdigest()
        file = self.path / "objects" / sha[:2] / sha[2:]
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            self._write(file, zlib.compress(stored, 1))
        return sha

    def _write(self, file, content):
        """All at once, since a git may be reading."""
        incoming = self.path / f"incoming-{threading.get_ident()}"
        incoming.write_bytes(content)
        incoming.replace(file)

    def commit(self, revision):
        """(tree, parents, author, message)"""
        if revision in self._commits:
            return self._commits[revision]
        shown = self.git("log", "-1", "--format=%H%x00%T%x00%P%x00%an%x00%B", revision).decode()
        sha, tree, parents, author, message = shown.split("\0")
        self._commits[sha] = (tree, parents.split(), author, message.removesuffix("\n"))
        return self._commits[sha]

    def check_out(self, sha, folder):
        """What `git clone --shared` and `git checkout SHA` make, with one process."""
        own = folder / ".git"
        (own / "objects/info").mkdir(parents=True)
        (own / "refs").mkdir()
        refs = self.refs()
        cloned = {
            name.replace("refs/heads/", "refs/remotes/origin/", 1): tip
            for name, tip in refs.items()
            if name.startswith(("refs/heads/", "refs/tags/"))
        }
        cloned |= {name: refs[name] for name in refs.keys() & {"refs/heads/main"}}
        files = {
            "HEAD": f"{sha}\n",
            "config": CLONE_CONFIG.format(origin=self.path),
            "objects/info/alternates": f"{self.path}/objects\n",
            "packed-refs": "".join(f"{tip} {name}\n" for name, tip in cloned.items()),
        }
        for name, text in files.items():
            (own / name).write_text(text)
        places = {"GIT_DIR": str(own), "GIT_WORK_TREE": str(folder)}
        self.git("read-tree", "--reset", "-u", sha, env=places)

    def merge_base(self, one, other):
        return self.text("merge-base", one, other, check=False)

    def changed(self, before, after):
        old, new = self.tree(before), self.tree(after)
        return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))

    def merge(self, base, head):
        """A merge commit. In a conflict, `head`'s version of each file that it changed wins."""
        return self.try_merge(base, head) or self._merge_files(base, head)

    def try_merge(self, base, head):
        """A merge commit, or None if there is a conflict."""
        start = self.merge_base(base, head)
        if set(self.changed(start, base)).isdisjoint(self.changed(start, head)):
            return self._merge_files(base, head, start)
        merged = self.text("merge-tree", "--write-tree", "--no-messages", base, head, check=False)
        tree, *conflicts = merged.splitlines()
        return None if conflicts else self._add_merge(self.tree(tree), base, head)

    def _merge_files(self, base, head, start=None):
        changed = self.changed(start or self.merge_base(base, head), head)
        merged = self.tree(base) | {path: self.tree(head).get(path) for path in changed}
        return self._add_merge({path: entry for path, entry in merged.items() if entry}, base, head)

    def _add_merge(self, entries, base, head):
        return self.add_commit(entries, [base, head], f"Merge {head} into {base}", "forge")


class Files(Mapping):
    """The files of a commit: {path: bytes}, read when asked for."""

    def __init__(self, store, sha):
        self._store, self._tree = store, store.tree(sha)

    def __getitem__(self, path):
        return self._store.blob(self._tree[path][1])

    def __iter__(self):
        return iter(self._tree)

    def __len__(self):
        return len(self._tree)
