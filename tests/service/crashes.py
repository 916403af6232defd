"""Cutting a shard short in the test's own process."""

import itertools
import pkgutil

import pytest

# Each place where a shard touches Kafka, its model or its folder.
POINTS = {
    "read": "tests.service.memory_kafka:Consumer.poll",
    "learn": "streamlp.service.state.live_graph:LiveGraph.learn",
    "fence": "tests.service.memory_kafka:Producer.init_transactions",
    "send": "tests.service.memory_kafka:Producer.flush",
    "commit": "tests.service.memory_kafka:Producer.commit_transaction",
    "snapshot": "streamlp:LinkPredictor.save",
    "checkpoint": "streamlp.service.state:folder._replace",
    "trim": "tests.service.memory_kafka:MemoryKafka.delete_records",
}
_DELETION_POINTS = {
    "mark": "streamlp.service.state.deletions:Deletions.mark",
    "evict": "streamlp.service.state.folder:StateFolder.evict",
}


class Crash(BaseException):
    pass


def crashes(run, when, point, call):
    """Runs with a crash at the point's nth call, and says whether it came that far."""
    owner, name = (POINTS | _DELETION_POINTS)[point].rsplit(".", 1)
    owner = pkgutil.resolve_name(owner)
    original, calls = getattr(owner, name), itertools.count(1)

    def dying(*arguments, **keywords):
        is_fatal = next(calls) == call
        result = None if is_fatal and when == "before" else original(*arguments, **keywords)
        if is_fatal:
            raise Crash
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, dying)
        try:
            run()
        except Crash:
            return True
    return False
