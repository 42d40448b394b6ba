"""Make and check SSH signatures, with `ssh-keygen -Y`."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from maestroctl.errors import Setup
from maestroctl.system import git

NAMESPACE = "maestro"  # so that no signature of a commit or a file passes for a choice's, nor the other way round
_LITERAL = "key::"


def signing_key(folder: str) -> str:
    """The key with which git signs in this folder: a file's path, or a public key that an agent holds."""
    key = git.setting(folder, "user.signingkey")
    if not key or git.setting(folder, "gpg.format") != "ssh":
        hint = "Name one with --key FILE, or run `git config gpg.format ssh` and `git config user.signingkey FILE`."
        raise Setup("no_signing_key", "git has no SSH signing key here", hint)
    return key if _public_key(key) else os.path.join(folder, os.path.expanduser(key))


def _public_key(key: str) -> str | None:
    """The key itself, if it is written out as git allows."""
    if key.startswith(_LITERAL):
        return key[len(_LITERAL) :]
    return key if key.startswith("ssh-") and " " in key else None


def sign(text: str, key: str) -> str:
    """A signature of the text. ssh-keygen may ask at the terminal for a passphrase or a touch."""
    with tempfile.TemporaryDirectory() as scratch:
        if literal := _public_key(key):
            key = _put(scratch, "key.pub", literal + "\n")
        done = _keygen("sign", "-n", NAMESPACE, "-f", os.path.expanduser(key), stdin=text)
    if done.returncode:
        hint = "Nothing was recorded. Name a private key's file, or a public key that `ssh-add -L` lists."
        raise Setup("not_signed", f"ssh-keygen could not sign: {_said(done)}", hint)
    return done.stdout.strip()


class BadSignature(Exception):
    """Says why."""


def verify(text: str, signature: str, who: str, signers: bytes) -> str:
    """The fingerprint of the key that made the signature.

    Raises BadSignature unless it is of this text, by a key that the allowed signers list for this person.
    """
    with tempfile.TemporaryDirectory() as scratch:
        about = ("-n", NAMESPACE, "-s", _put(scratch, "signature", signature + "\n"))
        listed = _put(scratch, "signers", signers.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))
        for principal in dict.fromkeys([who, who.lower()]):  # ssh-keygen minds the case, and addresses do not
            done = _keygen("verify", *about, "-f", listed, "-I", principal, stdin=text)
            if not done.returncode:
                return done.stdout.split()[-1]
        alone = _keygen("check-novalidate", *about, stdin=text)
    if alone.returncode:
        raise BadSignature("the signature is not of this choice and this history")
    raise BadSignature(f"the signers do not allow the key {alone.stdout.split()[-1]} for {who}")


def _put(folder: str, name: str, text: str) -> str:
    path = Path(folder, name)
    path.write_text(text, encoding="utf-8")
    return str(path)


def _keygen(*arguments: str, stdin: str) -> subprocess.CompletedProcess[str]:
    try:
        argv = ["ssh-keygen", "-Y", *arguments]
        return subprocess.run(argv, input=stdin, capture_output=True, encoding="utf-8", errors="replace")
    except FileNotFoundError:
        raise Setup("no_ssh_keygen", "ssh-keygen is not on PATH", "Install OpenSSH 8.2 or later.") from None


def _said(done: subprocess.CompletedProcess[str]) -> str:
    return " ".join(done.stderr.split()) or f"it exited with {done.returncode}"
