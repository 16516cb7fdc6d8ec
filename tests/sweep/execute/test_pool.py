"""How the relay takes results from its actors. No Ray is started."""

from concurrent.futures import Future
from types import SimpleNamespace

from sweep.execute.protocol import Died, Notice
from tests.needs import needs_ray


class Reference:
    """As with Ray's, asking for its future is what fetches the object."""

    def __init__(self):
        self.value, self.is_fetched = Future(), False

    def future(self):
        self.is_fetched = True
        return self.value


@needs_ray
def test_results_in_flight_are_bounded_however_many_the_workers(monkeypatch):
    from sweep.execute.ray.pool import MOST_FETCHES, ActorPool, _Actor

    pool, answers = ActorPool(call_soon=lambda call: call(), home=None), []
    monkeypatch.setattr(pool, "stop", lambda worker: None)

    def finish_at_once(batch):
        done = Reference()
        done.value.set_result(None)
        answers.append(Reference())
        return done, answers[-1]

    method = SimpleNamespace(options=lambda num_returns: SimpleNamespace(remote=finish_at_once))
    for worker in range(200):
        pool._actors[worker] = _Actor(SimpleNamespace(execute=method))
        pool.execute(worker, b"")
    for worker, answer in enumerate(answers):
        assert sum(each.is_fetched for each in answers[worker:]) == min(MOST_FETCHES, 200 - worker)
        if worker % 2:
            answer.value.set_exception(RuntimeError("lost"))
        else:
            answer.value.set_result([Notice("done")])
    assert pool.events == list(enumerate([Notice("done"), Died("lost")] * 100))
