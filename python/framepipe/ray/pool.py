"""Keeps a worker on each GPU or node, in a pool that Ray hands the inputs to."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import ActorDiedError, RayError, RayTaskError
from ray.util import ActorPool
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import framepipe
from framepipe.ray.cluster import Share, share_node
from framepipe.ray.job import Job, Outcome, Part, StatusWithoutWork
from framepipe.ray.worker import Ledger, Worker

log = logging.getLogger("framepipe")

Actor = Any  # Ray's handles are not typed by their methods

_POLL_SECONDS = 0.1
_NODE_POLL_SECONDS = 1
_PATIENCE_SECONDS = 30  # before the user is told why nothing happens


@dataclass
class _Member:
    host: str
    actor_id: str | None = None  # known once it has started
    part: Part | None = None  # the last that it was given


class WorkerPool:
    """Ray restarts a dead worker and repeats its call. This covers nodes that come and go."""

    def __init__(self, job: Job, parts: Sequence[Part]) -> None:
        self._job = job
        self._waiting = deque(parts)
        self._landmark = next((part.input for part in parts if os.access(part.input, os.F_OK)), None)
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self._ledger: Any = ray.remote(Ledger).options(num_cpus=0, scheduling_strategy=here).remote()
        # The ledger limits the attempts at an input, so Ray need not.
        self._worker_class: Any = ray.remote(max_restarts=-1, max_task_retries=-1)(Worker)
        self._pool: Any = ActorPool([])
        self._members: dict[Actor, _Member] = {}
        self._actors_of_node: dict[str, list[Actor]] = {}
        self._checks: dict[Any, Actor] = {}  # of the workers that are starting
        self._next_node_poll = 0.0

    def outcomes(self, should_stop: Callable[[], bool]) -> Iterator[Outcome]:
        """Yields one for each part, as it ends."""
        explain_at: float | None = time.monotonic() + _PATIENCE_SECONDS
        while (self._waiting or self._pool.has_next()) and not should_stop():
            self._follow_nodes()
            self._admit_started(0 if self._pool.has_next() else _POLL_SECONDS)
            while self._waiting and self._pool.has_free():
                self._pool.submit(self._assign, self._waiting.popleft())
            if self._pool.has_next():
                explain_at = None
                yield from self._collect()
            elif not self._checks:
                yield from self._give_up("failed", "the cluster has no worker that can process it")
            elif explain_at and time.monotonic() > explain_at:
                explain_at = None
                log.warning("no worker has started yet; `ray status` shows what holds the nodes")

        self._ledger.stop.remote()
        while self._pool.has_next():
            self._follow_nodes()
            yield from self._collect()
        yield from self._give_up("interrupted")

    def _follow_nodes(self) -> None:
        if time.monotonic() < self._next_node_poll:
            return
        self._next_node_poll = time.monotonic() + _NODE_POLL_SECONDS
        alive = {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}  # type: ignore[no-untyped-call]
        for node_id in self._actors_of_node.keys() - alive.keys():
            for actor in self._actors_of_node.pop(node_id):
                ray.kill(actor)  # or its call would wait for ever for somewhere to restart
        for node_id in alive.keys() - self._actors_of_node.keys():
            node = alive[node_id]
            shares = share_node(node["Resources"], self._job.backend)
            self._actors_of_node[node_id] = [self._start(node, share) for share in shares]

    def _start(self, node: dict[str, Any], share: Share) -> Actor:
        actor = self._worker_class.options(
            num_cpus=share.cores,
            num_gpus=share.gpus,
            # With a hard affinity, a lost node's error would not say which actor it is about.
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True),
        ).remote(self._job, share)
        check = actor.check.options(max_task_retries=self._job.retries)
        self._checks[check.remote(framepipe.__version__, self._landmark)] = actor
        self._members[actor] = _Member(node["NodeManagerHostname"])
        return actor

    def _admit_started(self, timeout: float) -> None:
        checked, _ = ray.wait(list(self._checks), timeout=timeout)
        for check in checked:
            actor = self._checks.pop(check)
            member = self._members[actor]
            try:
                member.actor_id = ray.get(check)
            except RayError as error:
                cause = error.cause if isinstance(error, RayTaskError) else error
                reason = str(cause).strip().rpartition("\n")[2]  # Ray's own begin with a traceback
                log.warning("a worker on %s cannot take part: %s", member.host, reason)
                ray.kill(actor)
            else:
                self._pool.push(actor)

    def _assign(self, actor: Actor, part: Part) -> Any:
        self._members[actor].part = part
        return actor.process.remote(part, self._ledger)

    def _collect(self) -> Iterator[Outcome]:
        try:
            yield self._pool.get_next_unordered(timeout=_POLL_SECONDS)
        except TimeoutError:
            pass
        except ActorDiedError as death:  # for good; the pool has dropped it
            member = next(m for m in self._members.values() if m.actor_id == death.actor_id)
            log.warning("a worker on %s is gone; the rest go on without it", member.host)
            assert member.part
            self._waiting.appendleft(member.part)

    def _give_up(self, status: StatusWithoutWork, error: str | None = None) -> Iterator[Outcome]:
        while self._waiting:
            yield Outcome.without_work(self._waiting.popleft(), status, error)
