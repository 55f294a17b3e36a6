"""Who may use the server.

Accounts live in a file beside the base, never in it: a base gets mailed, and must neither give
away password hashes nor bring someone else's accounts along.
"""

import hashlib
import hmac
import re
import secrets
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from casebase.errors import InputError, NotFoundError

ROLES = ("viewer", "technician", "maintainer")  # each may do what those before it may
SHORTEST_PASSWORD = 8
# scrypt's n, r and p. Each hash names its own, so these can be raised without locking anyone out.
COST = "32768:8:3"
_UNSTATED_COST = "32768:8:3"  # of a hash that names none
_NAME = re.compile(r"\w([\w .@'-]{0,58}[\w.])?")


@dataclass(frozen=True)
class User:
    name: str
    role: str
    password: str = ""  # scrypt:N:R:P$SALT$HASH; without one, nobody can sign in by this name
    tokens: tuple[str, ...] = ()  # SHA-256, which is enough for long random secrets

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


class Accounts:
    """Read anew each time, so that a change applies to a running server at once."""

    def __init__(self, base_path: Path) -> None:
        self.path = Path(f"{base_path.resolve()}.users")

    def users(self) -> list[User]:
        if not self.path.exists():
            return []
        try:
            return [User(**each) for each in orjson.loads(self.path.read_bytes())]
        except (orjson.JSONDecodeError, TypeError):
            raise self._damaged() from None

    def find(self, name: str) -> User | None:
        key = name.strip().casefold()
        return next((user for user in self.users() if user.name.casefold() == key), None)

    def require(self, name: str) -> User:
        if user := self.find(name):
            return user
        raise NotFoundError(f"There is no user {name}. `cbr users list` shows them.")

    def with_password(self, name: str, password: str) -> User | None:
        user = self.find(name)
        rest, _, expected = (user.password if user else "").rpartition("$")
        method, _, salt = rest.rpartition("$")
        cost = method.removeprefix("scrypt:") or (_UNSTATED_COST if expected else COST)
        try:
            # Hashed even for an unknown name, so that the time taken does not tell names.
            found = _scrypt(password, salt, cost)
        except (ValueError, TypeError, OverflowError):
            raise self._damaged() from None
        return user if hmac.compare_digest(found, expected) else None

    def with_token(self, token: str) -> User | None:
        digest = _sha256(token)
        return next((user for user in self.users() if digest in user.tokens), None)

    def add(self, name: str, role: str, password: str | None) -> User:
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} is no user name. Use up to 60 letters, digits and . - _ @")
        if self.find(name):
            raise InputError(f"There is a user {name} already. Choose another name.")
        return self._put(User(name, _role(role), "" if password is None else _hashed(password)))

    def set_role(self, name: str, role: str) -> User:
        return self._put(replace(self.require(name), role=_role(role)))

    def set_password(self, name: str, password: str) -> User:
        hashed = _hashed(password)
        return self._put(replace(self.require(name), password=hashed))

    def new_token(self, name: str) -> str:
        user, token = self.require(name), f"cbr_{secrets.token_urlsafe(32)}"
        self._put(replace(user, tokens=(*user.tokens, _sha256(token))))
        return token

    def revoke_tokens(self, name: str) -> User:
        return self._put(replace(self.require(name), tokens=()))

    def remove(self, name: str) -> User:
        gone = self.require(name)
        self._save([user for user in self.users() if user.name != gone.name])
        return gone

    def _damaged(self) -> InputError:
        return InputError(
            f"{self.path.name} is damaged. Restore it, or delete it and add the users again."
        )

    def _put(self, user: User) -> User:
        self._save(list(({each.name: each for each in self.users()} | {user.name: user}).values()))
        return user

    def _save(self, users: list[User]) -> None:
        # A temporary file is readable by its owner only, and the rename is all or nothing.
        with tempfile.NamedTemporaryFile(dir=self.path.parent, delete=False) as file:
            file.write(orjson.dumps(users, option=orjson.OPT_INDENT_2))
        Path(file.name).replace(self.path)


def _role(role: str) -> str:
    if role not in ROLES:
        raise InputError(f"There is no role {role}. Choose from {', '.join(ROLES)}.")
    return role


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"The password is too short. Use {SHORTEST_PASSWORD} characters or more.")
    salt = secrets.token_hex(16)
    return f"scrypt:{COST}${salt}${_scrypt(password, salt, COST)}"


def _scrypt(password: str, salt: str, cost: str) -> str:
    n, r, p = map(int, cost.split(":"))
    secret = password.encode(errors="replace")
    return hashlib.scrypt(secret, salt=salt.encode(), n=n, r=r, p=p, maxmem=2**30).hex()


def _sha256(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
