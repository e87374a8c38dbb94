"""Whether a pairing is still blind, given what this session has shown. `seen` stores the lasting part."""

from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.queue import Queue, QueueUpdate, Repeats


class Blindness:
    def __init__(self) -> None:
        self._seen: set[tuple[str, int]] = set()
        self._saw_everything = False

    def holds_for(self, pairing: Pairing) -> bool:
        is_seen = self._saw_everything or (pairing.case.id, pairing.repeats[0]) in self._seen
        return not (is_seen or pairing.is_recognisable)

    def saw_results(self, queue: Queue, repeats: Repeats | None) -> None:
        """Ends blindness to these repeats, or with None to the whole queue."""
        self._seen |= {(item.case, item.repeats[0]) for item in queue} if repeats is None else repeats
        # A guided queue grows, and the results have told who will be on its later screens too.
        self._saw_everything |= repeats is None and queue.selection.guided

    def saw_change(self, before: Pairing, after: Pairing) -> None:
        """Whoever imported one model's answers has just seen which side is that model's."""
        if after.is_pair and len({ref.hash for ref in after.refs} - {ref.hash for ref in before.refs}) == 1:
            self._seen.add((after.case.id, after.repeats[0]))

    def carry_over(self, queue: Queue, update: QueueUpdate) -> None:
        """Follows cases to their new ids."""
        self._seen |= {
            (new.case, new.repeats[0])
            for old, new in (update.kept.items() if self._seen else ())
            if (queue[old].case, queue[old].repeats[0]) in self._seen
        }
