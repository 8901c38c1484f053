from mimic_ros.live.syncing import SyncSchedule

MB = 1 << 20


def recorded(flow, sync_speed, stall=0.0):
    """Ten seconds on a model disk. Gives the schedule, the longest wait for a sync, and the backlog."""
    schedule, now, written, synced, syncs, backlog = SyncSchedule(0), 0.0, 0, 0, [0.0], 0
    while now < 10:
        now += 0.001 + (stall if 3 < now < 3.3 else 0)
        written = min(written + 3 * MB, added := int(now * flow * MB))
        backlog = max(backlog, added - written)
        if schedule.is_due(now, written, added - written):
            now, synced = now + (written - synced) / MB / sync_speed, written
            schedule.synced(int(now * flow * MB) - written)
            syncs.append(now)
    return schedule, max(b - a for a, b in zip(syncs, [*syncs[1:], now], strict=True)), backlog / MB


def test_a_disk_that_keeps_up_is_synced_twice_a_second():
    for flow in (1, 300):
        schedule, longest, _ = recorded(flow, 1000)
        assert (schedule.was_suspended, longest < 0.51) == (False, True)


def test_one_stall_does_not_end_the_syncs():
    assert not recorded(260, 1000, stall=1)[0].was_suspended


def test_syncs_give_way_before_messages_would_be_dropped():
    schedule, _, backlog = recorded(900, 800)
    assert (schedule.was_suspended, backlog < 100) == (True, True)
