"""Set causal-kb up in .venv and run it. This needs nothing but Python.

python run.py demo          any arguments other than `test` go to the `kb` command
python run.py test [ARGS]   lint, check types and imports, then run pytest with ARGS
"""

# Any Python 3 still in use must be able to parse this file, or it could not be told that it is too old.

import hashlib
import os
import subprocess
import sys

ROOT = os.path.dirname(os.path.abspath(__file__))
VENV = os.path.join(ROOT, ".venv")
PROGRAMS = os.path.join(VENV, "Scripts" if os.name == "nt" else "bin")
PYTHON = os.path.join(PROGRAMS, "python")
CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def say(*words):
    sys.stderr.write(" ".join(words) + "\n")
    sys.stderr.flush()


def succeeds(command):
    try:
        return subprocess.call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def install(extras):
    """Install the package for editing, unless it was installed from this folder and this pyproject.toml."""
    with open(os.path.join(ROOT, "pyproject.toml"), "rb") as project:
        digest = hashlib.sha256(os.fsencode(ROOT) + project.read()).hexdigest()
    stamp = os.path.join(VENV, "installed-" + digest[:16])
    if any(os.path.exists(stamp + done) for done in (extras, "[dev]")) and succeeds([PYTHON, "-c", ""]):
        return
    if not succeeds([PYTHON, "-m", "pip", "--version"]):
        say("Creating", VENV)
        if subprocess.call([sys.executable, "-m", "venv", "--clear", VENV], stdout=sys.stderr):
            sys.exit("Cannot create .venv. On Debian and Ubuntu, install the package python3-venv first.")
    for name in os.listdir(VENV):
        if name.startswith("installed-"):
            os.remove(os.path.join(VENV, name))
    say("Installing causal-kb and its dependencies into", VENV)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", "." + extras]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed, for the reason above. Mend that and run this again.")
    # pip compiles what it copies, and an editable install copies nothing.
    succeeds([PYTHON, "-m", "compileall", "-q", os.path.join(ROOT, "kb"), os.path.join(ROOT, "loaders")])
    with open(stamp + extras, "w"):
        pass


def run(command, folder=None):
    """Run one of the environment's programs as if it were activated, and give its exit status."""
    path = PROGRAMS + os.pathsep + os.environ.get("PATH", "")
    program = os.path.join(PROGRAMS, command[0])
    child = subprocess.Popen([program, *command[1:]], cwd=folder, env=dict(os.environ, PATH=path))
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            # The program got the same Ctrl-C, and needs time to tidy up.
            continue


def test(arguments):
    """Run every check even if one fails, so that one run shows all that is wrong."""
    failed = []
    for command in [*CHECKS, ["pytest", *arguments]]:
        say("==", *command)
        if run(command, ROOT):
            failed.append(" ".join(command))
    if failed:
        say("Failed:", ", ".join(failed))
    return 1 if failed else 0


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        found = sys.version.split()[0]
        sys.exit("causal-kb needs Python 3.11 or later, and this is " + found + ". Run this with a newer one.")
    if not arguments:
        print(__doc__)
        return 0
    if arguments[0] == "test":
        install("[dev]")
        return test(arguments[1:])
    install("")
    return run(["kb", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
