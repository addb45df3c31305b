"""The process behind a lane of `background`. It ends when the pipe from its parent closes."""

import os
import pickle
import queue
import threading
import traceback
from contextlib import nullcontext
from typing import BinaryIO

from composite_core.sharing import mode


def main() -> None:
    # The pipes are moved aside, so that whatever a library prints cannot enter an answer.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    try:
        while True:
            pickle.dump(_answer(waiting.get()), answers)
            answers.flush()
    except OSError:  # The parent has gone.
        os._exit(0)


def _listen(requests: BinaryIO, waiting: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        os._exit(0)


def _answer(request: bytes) -> bytes:
    try:
        places, shared_studies, function, args = pickle.loads(request)
        os.environ.update(places)
        with nullcontext() if shared_studies is None else mode.sharing(shared_studies):
            return pickle.dumps((True, function(*args)))
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps((False, error))


if __name__ == "__main__":
    main()
