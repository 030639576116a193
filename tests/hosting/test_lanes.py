import asyncio

from config.web import lanes


async def visit(lane, name, entered, leave):
    async with lane.turn():
        entered.append(name)
        await leave.wait()


def test_requests_enter_in_order_a_few_at_a_time_and_one_that_hangs_up_frees_its_place(monkeypatch):
    monkeypatch.setattr(lanes, "PATIENCE_SECONDS", 3600)

    async def burst():
        lane, entered, leave = lanes.Lane(2), [], asyncio.Event()
        visits = [asyncio.create_task(visit(lane, name, entered, leave)) for name in "abcde"]
        await asyncio.sleep(0.01)
        assert entered == ["a", "b"]
        visits[0].cancel()
        visits[2].cancel()
        await asyncio.sleep(0.01)
        assert entered == ["a", "b", "d"]
        leave.set()
        await asyncio.wait(visits)
        return entered

    assert asyncio.run(burst()) == ["a", "b", "d", "e"]


def test_a_request_that_waits_for_something_does_not_hold_up_the_rest(monkeypatch):
    monkeypatch.setattr(lanes, "PATIENCE_SECONDS", 0.01)

    async def burst():
        lane, entered, never, at_once = lanes.Lane(1), [], asyncio.Event(), asyncio.Event()
        at_once.set()
        stuck = asyncio.create_task(visit(lane, "stuck", entered, never))
        await asyncio.sleep(0)
        await asyncio.wait_for(visit(lane, "next", entered, at_once), 30)
        stuck.cancel()
        return entered

    assert asyncio.run(burst()) == ["stuck", "next"]
