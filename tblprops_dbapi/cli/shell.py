"""The interactive shell."""

from __future__ import annotations

import os
from contextlib import suppress
from time import perf_counter

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from tblprops_dbapi import Connection, errors
from tblprops_dbapi.cli.console import counted, report
from tblprops_dbapi.cli.editing import STYLE, NameCompleter, SqlLexer, is_complete
from tblprops_dbapi.cli.scripts import run_statement
from tblprops_dbapi.redaction import Redactor, may_hold_secret
from tblprops_dbapi.settings import DEFAULT_SETTINGS, Settings
from tblprops_dbapi.sql.lexer import split_statements

HISTORY_VARIABLE = "TBLPROPS_HISTORY"
_PROMPT, _CONTINUATION = "tblprops> ", "      ... "
_QUIT_WORDS = ("quit", "exit", "\\q", ".quit", ".exit")


class _HistoryWithoutSecrets(FileHistory):
    """What redaction would match can be recalled in this session, but is not written down."""

    def __init__(self, path: str, settings: Settings) -> None:
        super().__init__(path)
        self._redactor = Redactor(DEFAULT_SETTINGS, settings)

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            if not (self._redactor.matches(string) or may_hold_secret(string)):
                super().store_string(string)


def run_shell(connection: Connection, format_name: str | None, settings: Settings = DEFAULT_SETTINGS) -> None:
    completer = NameCompleter(connection)
    prompt: PromptSession[str] = PromptSession(
        _PROMPT,
        prompt_continuation=_CONTINUATION,
        multiline=Condition(lambda: not _is_ready(get_app().current_buffer.text)),
        history=_history(settings),
        lexer=SqlLexer(),
        style=STYLE,
        completer=completer,
        complete_while_typing=False,
    )
    report("End a statement with a semicolon. Tab completes, Ctrl-C cancels, and Ctrl-D or quit leaves.")
    while True:
        try:
            text = prompt.prompt()
            if _is_quit(text):
                return
            completer.forget()
            _run(connection, text, format_name)
        except EOFError:
            return
        except KeyboardInterrupt:
            report("Cancelled.")
        except errors.Error as error:
            report(f"error: {error}")


def _run(connection: Connection, text: str, format_name: str | None) -> None:
    for statement in split_statements(text):
        start = perf_counter()
        with connection.cursor() as cursor:
            count = run_statement(cursor, statement, format_name)
        report(f"{'Done' if count < 0 else counted(count, 'row')} in {perf_counter() - start:.3f} s")


def _is_quit(text: str) -> bool:
    return text.strip().rstrip(";").lower() in _QUIT_WORDS


def _is_ready(text: str) -> bool:
    return _is_quit(text) or is_complete(text)


def _history(settings: Settings) -> History:
    path = os.environ.get(HISTORY_VARIABLE, os.path.expanduser("~/.tblprops_history"))
    if path:
        try:
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            return _HistoryWithoutSecrets(path, settings)
        except OSError as error:
            report(f"warning: No history is kept, since {path} cannot be written: {error.strerror}.")
    return InMemoryHistory()
