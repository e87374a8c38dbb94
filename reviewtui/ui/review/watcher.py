"""Looks for changes to a workspace in a thread, and prepares what a session needs to take them in."""

import copy
import os
import time
from concurrent.futures import Future
from contextlib import suppress
from itertools import chain
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from reviewtui.cases.settings import FILE_NAME
from reviewtui.errors import Problem, UserError
from reviewtui.files.cache import stamp
from reviewtui.files.names import files_under
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.queue import QueueUpdate
from reviewtui.ui.review.session import Session

# After a look, so many times its processor time pass before the next, which bounds the cost at any size.
_REST_AFTER_NOTHING, _REST_AFTER_NEWS = 20, 2
_LONGEST_REST_SECONDS = 5
_RETRY_SECONDS = 0.5
# A file's time may lag behind the clock by a tick.
_TICK_NS = 20_000_000


class News(NamedTuple):
    workspace: Workspace
    update: QueueUpdate


class Watcher:
    def __init__(self, session: Session) -> None:
        self._session, self._workspace = session, session.workspace
        self._look: Future[News | None] | None = None
        self._next_look = 0.0
        self._store_count = 0
        self._files_stamp: int | None = None
        self._items_looked_at = session.queue.items

    def poll(self) -> News | None:
        """Returns at once: with a finished look's news, or its error. It starts the next look when due."""
        if self._look and self._look.done():
            look, self._look = self._look, None
            if self._items_looked_at is self._session.queue.items:
                return look.result()
            # The session refreshed itself meanwhile, so the look's positions are out of date.
            self.look_again()
        if not self._look and time.monotonic() >= self._next_look:
            store, self._look = self._workspace.store, Future()
            earlier, self._store_count = self._store_count, store.outside_changes()
            self._items_looked_at = self._session.queue.items
            store.touched.clear()
            Thread(target=self._run, args=(self._look, earlier != self._store_count), daemon=True).start()
        return None

    def look_again(self) -> None:
        self._store_count = -1

    def _run(self, look: Future[News | None], store_changed: bool) -> None:
        began, rest = time.thread_time(), _REST_AFTER_NOTHING
        try:
            news = None
            if self._files_changed() or store_changed:
                rest, fresh = _REST_AFTER_NEWS, self._workspace.read_afresh()
                news = News(fresh, self._session.queue.prepare_update(fresh))
            look.set_result(news)
        except OSError as error:
            # Git is still at work, and a file went between being listed and being read.
            look.set_exception(UserError(f"The workspace cannot be read: {error.strerror}."))
        except Exception as error:
            look.set_exception(error)
        seconds = min(_LONGEST_REST_SECONDS, rest * (time.thread_time() - began))
        self._next_look = time.monotonic() + max(seconds, _RETRY_SECONDS if look.exception() else 0)

    def _files_changed(self) -> bool:
        """Whether the cases or settings have. Editors save in place, so each file's stamp is read."""
        root, stamps, latest = self._workspace.root, [], 0
        entries: list[Path | os.DirEntry[str]] = [root / FILE_NAME, root / "cases"]
        for entry in chain(entries, files_under(root / "cases", [])):
            with suppress(OSError):
                stat = entry.stat()
                stamps.append(stamp(stat))
                latest = max(latest, stat.st_mtime_ns, stat.st_ctime_ns)
        earlier, self._files_stamp = self._files_stamp, hash(tuple(stamps))
        if earlier is None:
            return latest >= self._workspace.opened_ns - _TICK_NS
        return earlier != self._files_stamp

    def take_in(self, news: News) -> list[Problem]:
        """Refreshes the session, and returns the errors in the files. If it raises, nothing has changed."""
        workspace, session = self._workspace, self._session
        earlier = copy.copy(workspace)
        earlier.store = copy.copy(workspace.store)
        errors = workspace.adopt(news.workspace)
        try:
            if len(session.queue) != news.update.earlier_size:
                # A guided review has gone on to a screen that the look did not see.
                news = news._replace(update=session.queue.prepare_update(workspace))
            session.refresh(news.update)
        except UserError:
            workspace.adopt(earlier)
            raise
        # Keys that came during the look may be missing from it.
        for case_id in workspace.store.touched & workspace.cases.keys():
            with suppress(UserError):
                session.queue.recount(case_id)
        return errors
