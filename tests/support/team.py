"""People who share a Git remote and a DVC remote."""

from dvc.repo import Repo

from support.workspace import Workspace


class Member(Workspace):
    """DVC runs in this process, which spares each command a second of imports."""

    def dvc(self, command, **options):
        with Repo(str(self.root)) as repo:
            return getattr(repo, command)(**options)

    def git(self, *arguments, **options):
        return self.call("git", *arguments, **options)

    def pull(self):
        self.dvc("pull", force=True)
        return self.reread()

    def reread(self):
        self.config = self.project().values
        return self

    def share(self):
        """Record, commit and push whatever is there."""
        self.dvc("commit", force=True, allow_missing=True)
        self.dvc("push")
        self.commit()
        self.git("push", "-q", "origin", "HEAD")
        return self

    def publish(self, **sections):
        self.configure(**sections).evaluate()
        return self.share()

    def merge(self, branch, side, config):
        """Resolves the config, and takes one side of each generated file."""
        self.call("sh", "-c", 'git merge -q --no-commit --no-ff "$0" || true', branch)
        for name in self.git("diff", "--name-only", "--diff-filter=U").splitlines():
            self.call("sh", "-c", 'git checkout -q "--$0" -- "$1" || git rm -q "$1"', side, name)
        self.config = {}
        self.configure(**config).commit()
        return self


class Team:
    def __init__(self, empty_workspace, home):
        self.home, self.remote, self._count = home, home / "dvc remote", 0
        self.first = Member(empty_workspace.copy(home / "first").root)
        self.first.git("init", "-q", "--bare", "-b", "main", str(home / "origin"))
        self.first.git("remote", "add", "origin", str(home / "origin"))
        self.first.git("checkout", "-q", "-b", "main")
        with Repo(str(self.first.root)) as repo, repo.config.edit() as config:
            config["core"]["remote"], config["remote"]["store"] = "store", {"url": str(self.remote)}

    def join(self, *options, pull=True):
        self._count += 1
        root = self.home / f"member {self._count}"
        self.first.git("clone", "-q", *options, (self.home / "origin").as_uri(), str(root))
        return Member(root).pull() if pull else Member(root).reread()
