# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The protections that "make mutate" removes, and the tests that notice."""

import re
from dataclasses import dataclass

from lab.errors import LabError


@dataclass(frozen=True)
class Mutation:
    name: str
    # As SUITE.CASE
    test: str
    # In hw/cx3. A header would cost a whole build.
    file: str
    # From code that occurs once, however it is spaced, to what replaces it.
    edits: dict[str, str]

    def apply(self, source: str) -> str:
        for old, new in self.edits.items():
            tokens = re.findall(r"\w+|\S", old)
            found = list(re.finditer(r"\s*".join(map(re.escape, tokens)),
                                     source))
            if len(found) != 1:
                raise LabError(f"{self.file} has {len(found)} places "
                               f"that match: {old}")
            source = source[:found[0].start()] + new + source[found[0].end():]
        return source


def _unlocked(lock: str) -> dict[str, str]:
    return {f"spin_lock_irqsave(&{lock}, flags);": "local_irq_save(flags);",
            f"spin_unlock_irqrestore(&{lock}, flags);":
            "local_irq_restore(flags);"}


_REFERENCES = [
    Mutation("an interrupt's reference",
             "cx3_handler.destroy_waits_for_the_interrupt", "core/event.c",
             {"cx3_pause(dev, CX3_PAUSE_EVENT); cx3_qp_raise(":
              "cx3_qp_put(qp); cx3_pause(dev, CX3_PAUSE_EVENT);"
              "if (cx3_qp_get(dev, event_number(eqe))) cx3_qp_raise("}),
    Mutation("the wait for references",
             "cx3_handler.destroy_waits_for_a_handler", "base/table.c",
             {"wait_for_completion(&object->released);": ""}),
    Mutation("muting a dying object",
             "cx3_handler.destroy_cuts_a_batch_short", "base/table.c",
             {"WRITE_ONCE(object->muted, true);": ""}),
    Mutation("refusing destroy from the handler",
             "cx3_handler.own_handler_cannot_destroy", "base/table.c",
             {"WRITE_ONCE(object->deliverer, current);": ""}),
    Mutation("keeping a dying QP in RESET",
             "cx3_handler.handler_cannot_revive_a_dying_qp", "verbs/qp.c",
             {"qp->dying = true;": ""}),
    Mutation("freeing a QP's number last",
             "cx3_destroy.frees_the_number_last", "core/qp.c",
             {"cx3_queue_number_free(dev, CX3_CMPT_QP, cx3_qpn(qp));": ";",
              "cx3_unpublish(qp->dev, &qp->dev->qps, &qp->object);":
              "if (qp->owns_qpn)"
              "cx3_queue_number_free(qp->dev, CX3_CMPT_QP, cx3_qpn(qp));"
              "cx3_unpublish(qp->dev, &qp->dev->qps, &qp->object);"}),
]

_DESTROYING_A_QP = [
    Mutation("ending the loan",
             "cx3_stray.completion_after_a_reset", "verbs/qp_cq.c",
             {"cx3_table_lend(&qp->hw.dev->qps, &qp->hw.object,"
              "loan_of(queue), NULL);": ""}),
    Mutation("the borrower check",
             "cx3_stray.completion_on_the_wrong_cq", "verbs/poll.c",
             {"loan, cq);":
              "CX3_LOAN_SEND, cx3_table_slot(&cq->hw.dev->qps,"
              "be32_to_cpu(cqe->qpn))->borrower[CX3_LOAN_SEND]);"}),
    Mutation("remembering which loan was checked",
             "cx3_stray.completion_for_the_wrong_queue", "verbs/poll.c",
             {"*recent = &cq->recent[loan];": "*recent = cq->recent;",
              "cq->recent[loan].qp": "cq->recent->qp"}),
    Mutation("forgetting the last QP polled",
             "cx3_stray.completion_for_the_last_qp_polled", "verbs/qp_cq.c",
             {"cx3_ib_cq_forget_qps(cq);": ""}),
    Mutation("the purge",
             "cx3_destroy.waits_for_a_poll_and_purges", "verbs/qp_cq.c",
             {"purge_qp_entries(cq, qp);":
              "if (0) purge_qp_entries(cq, qp);"}),
    Mutation("moving the survivors' entries",
             "cx3_destroy.waits_for_a_poll_and_purges", "verbs/qp_cq.c",
             {"cx3_cqe_move(&cq->hw.ring.slots, n + removed, cqe);": ""}),
    Mutation("returning SRQ entries",
             "cx3_destroy.returns_srq_entries", "verbs/qp_cq.c",
             {"if (qp->ibqp.srq &&": "if (0 &&"}),
    Mutation("closing the queues",
             "cx3_destroy.refuses_posts_once_begun", "verbs/qp_cq.c",
             {"set_capacity(&qp->sq, 0);": ""}),
    Mutation("waiting for ib_mad's handler",
             "cx3_sqp.both_qps_outlive_a_running_handler", "verbs/qp.c",
             {"flush_work(&ibqp->recv_cq->work);": ";"}),
]

_DESTROYING_A_CQ = [
    Mutation("draining the EQ",
             "cx3_handler.destroy_cq_drains_its_eq", "core/cq.c",
             {"cx3_eq_drain(cq->eq);": ""}),
    Mutation("waiting for the interrupt",
             "cx3_handler.destroy_cq_waits_for_its_handler", "core/cq.c",
             {"dev->bus.ops->sync_irq(dev, cq->eq->vector);": ""}),
    Mutation("silencing arms",
             "cx3_handler.dying_cq_rings_no_doorbell", "verbs/cq.c",
             {"cx3_cq_stop_arming(&cq->hw);": ";"}),
    Mutation("cancelling late polling work",
             "cx3_handler.free_cq_with_events_in_flight", "verbs/cq.c",
             {"cancel_work_sync(&ibcq->work);": ";"}),
]


def _arming_unless(condition: str) -> dict[str, str]:
    return {"cx3_cq_try_arm(&cq->hw)":
            f"!{condition} && (__cx3_cq_ring_doorbell(cq->hw.dev,"
            "__cx3_cq_record_arm(&cq->hw, CX3_ARM_ANY, 0), 0), true)"}


_ARMING = [
    Mutation("the lock, for a CQ that ib_core does not arm",
             "cx3_arm.only_ib_cores_own_arms_take_no_lock", "verbs/cq.c",
             {"&& ibcq->poll_ctx != IB_POLL_DIRECT": ""}),
    Mutation("a destroy's grace period", "cx3_arm.destroy_waits_for_an_arm",
             "verbs/cq.c", {"synchronize_rcu_expedited();": ";"}),
    Mutation("a halt's grace period", "cx3_arm.a_halt_waits_for_an_arm",
             "core/health.c", {"synchronize_rcu();": ""}),
    Mutation("a replay's grace period", "cx3_arm.a_replay_waits_for_an_arm",
             "core/replay.c", {"synchronize_rcu();": ""}),
    Mutation("an arm's test for a failed card",
             "cx3_arm.a_failed_card_gets_no_arm", "verbs/cq.c",
             _arming_unless("cq->hw.silent")),
    Mutation("an arm's test for a silent CQ", "cx3_arm.a_dying_cq_gets_no_arm",
             "verbs/cq.c", _arming_unless("cx3_has_failed(cq->hw.dev)")),
    *(Mutation(f"a reset QP's wait for its {name} CQ",
               f"cx3_handler.reset_drains_the_{name}_cqs_eq", "verbs/qp_cq.c",
               {f"cx3_eq_sync(qp->{queue}.cq->hw.eq);": ""})
      for name, queue in (("send", "sq"), ("receive", "rq"))),
    Mutation("a reset QP's wait for the interrupt",
             "cx3_handler.reset_waits_for_a_completion_handler", "core/eq.c",
             {"eq->dev->bus.ops->sync_irq(eq->dev, eq->vector);": ""}),
]

_RESIZE = [
    Mutation("switching rings at the marker",
             "cx3_resize_race.poll_goes_on_past_the_marker", "verbs/poll.c",
             {"if (!cx3_ib_cq_switch_rings(cq))": "if (!cq->next_ring)"}),
    Mutation("polling on after the marker",
             "cx3_resize_race.poll_goes_on_past_the_marker", "verbs/poll.c",
             {"if (read_unusual(cq, cqe, wc)) wc++;":
              "if (read_unusual(cq, cqe, wc)) wc++; else end = wc;"}),
    Mutation("the copy's shift by one",
             "cx3_resize_race.resizer_copies_what_is_left",
             "verbs/cq_resize.c",
             {"slots, i + 1,": "slots, i,"}),
    Mutation("retracting a refused ring",
             "cx3_resize_race.refusal_changes_nothing", "verbs/cq_resize.c",
             {"cq->next_ring = NULL; return false;": "return false;"}),
]

_LOCKS = [
    Mutation("the resize mutex, in a purge",
             "cx3_resize_race.purge_waits_for_a_resize", "verbs/qp_cq.c",
             {"guard(mutex)(&cq->resize_mutex);": "",
              "lockdep_assert_held(&cq->resize_mutex);": ""}),
    Mutation("the resize mutex, in a resize",
             "cx3_resize_race.second_resize_waits", "verbs/cq_resize.c",
             {"guard(mutex)(&cq->resize_mutex);": ""}),
    Mutation("the CQ's lock, in a purge",
             "cx3_destroy.waits_for_a_poll_and_purges", "verbs/qp_cq.c",
             {"guard(spinlock_irqsave)(&cq->lock);": ""}),
    Mutation("the CQ's lock, in the copy",
             "cx3_resize_race.copy_waits_for_a_poll", "verbs/cq_resize.c",
             {"guard(spinlock_irqsave)(&cq->lock); if (!cq->next_ring)":
              "if (!cq->next_ring)"}),
    Mutation("the CQ's lock, in a poll", "cx3_lock.polls_take_turns",
             "verbs/poll.c", _unlocked("cq->lock")),
    Mutation("the CQ's lock, in an arm", "cx3_lock.arms_take_turns",
             "verbs/cq.c",
             {"guard(spinlock_irqsave)(&cq->lock); cx3_cq_arm": "cx3_cq_arm"}),
    Mutation("the send queue's lock", "cx3_lock.sends_take_turns",
             "verbs/send.c",
             _unlocked("qp->sq.lock")),
    Mutation("the receive queue's lock", "cx3_lock.receives_take_turns",
             "verbs/recv.c", _unlocked("rq->lock")),
    Mutation("the SRQ's lock", "cx3_lock.poll_waits_for_an_srq_post",
             "verbs/srq.c",
             {"guard(spinlock)(&srq->lock);": ""}),
    Mutation("the QP's mutex", "cx3_lock.transitions_take_turns",
             "verbs/qp_modify.c", {"guard(mutex)(&qp->hw.mutex);": ""}),
    Mutation("the table lock", "cx3_lock.get_needs_the_table_lock",
             "base/table.c",
             {"guard(spinlock_irqsave)(table->lock); return slot":
              "return slot", "lockdep_assert_held(table->lock);": ""}),
    Mutation("polling without the table lock",
             "cx3_lock.poll_needs_no_other_spinlock", "verbs/poll.c",
             {"cx3_pause(cq->hw.dev, CX3_PAUSE_POLL);":
              "cx3_qp_put(cx3_qp_get(cq->hw.dev, cx3_qpn(&qp->hw)));"}),
    Mutation("a lock's rank", "cx3_lock.locks_have_their_ranks", "verbs/srq.c",
             {"cx3_spin_lock_init(&srq->lock, CX3_RANK_LEAF);":
              "spin_lock_init(&srq->lock);"}),
    Mutation("the lock order", "cx3_resize_race.resizer_copies_what_is_left",
             "verbs/cq_resize.c",
             {"guard(mutex)(&cq->resize_mutex);":
              "scoped_guard(mutex, &dev->icm.mutex)"
              "{ guard(mutex)(&cq->resize_mutex); }"
              "guard(mutex)(&cq->resize_mutex);"}),
]

_FAILURE = [
    Mutation("stopping the card before the flush",
             "cx3_failure.flush_waits_until_the_card_has_stopped",
             "verbs/poll.c",
             {"if (take_detours &&":
              "if (cx3_has_failed(cq->hw.dev))"
              "cq->detours |= CX3_DETOUR_FLUSH; if (take_detours &&"}),
    Mutation("the last WQE of a failed card",
             "cx3_failure.software_completes_what_is_owed", "verbs/flush.c",
             {"cx3_ib_qp_raise_owed(qp);": ""}),
    Mutation("reading the error record",
             "cx3_failure.an_error_record_stops_the_card", "core/health.c",
             {"else if (cause) cx3_fail(dev, cause);": ""}),
    Mutation("reporting a failed card's QPs in error",
             "cx3_failure.verbs_on_a_failed_card", "verbs/qp_query.c",
             {"cx3_ib_qp_is_lost(qp) ? 0 : err": "err"}),
]

_SHARED = "guard(rwsem_read)(&dev->restore_sem);"

_RESTORING = [
    Mutation("restore_sem, in creating a CQ",
             "cx3_restore_race.a_restore_waits_for_a_half_made_cq",
             "core/cq.c", {f"{_SHARED} guard": "guard"}),
    Mutation("restore_sem, in destroying a CQ",
             "cx3_restore_race.destroys_wait_for_a_restore", "core/cq.c",
             {f"{_SHARED} scoped_guard": "scoped_guard"}),
    Mutation("restore_sem, in destroying an SRQ",
             "cx3_restore_race.destroys_wait_for_a_restore", "core/srq.c",
             {f"{_SHARED} /* A replay": "/* A replay"}),
    Mutation("restore_sem, in destroying a QP",
             "cx3_restore_race.destroys_wait_for_a_restore", "verbs/qp.c",
             {"scoped_guard(rwsem_read, &ib->dev->restore_sem)": ""}),
    Mutation("restore_sem, in a resize",
             "cx3_restore_race.a_restore_waits_for_a_resize",
             "verbs/cq_resize.c", {_SHARED: ""}),
    Mutation("refusing others' commands in a restore",
             "cx3_restore_race.a_restore_keeps_other_commands_out",
             "core/cmd.c", {"restorer && restorer != current": "0"}),
    Mutation("waiting for the restore",
             "cx3_restore_race.a_verb_that_is_cut_short_succeeds",
             "core/restore.c", {"!cx3_is_recovering(dev),": "true,"}),
    Mutation("ending a restore that is given up",
             "cx3_restore_race.giving_up_ends_a_restore_and_every_wait",
             "core/restore.c", {"if (cx3_is_restoring(dev))": "if (0)"}),
    Mutation("restoring no dying CQ",
             "cx3_restore_race.a_restore_leaves_out_a_dying_cq",
             "verbs/restore.c", {"object->epoch ||": "true ||"}),
    Mutation("ending the epoch only after the halt",
             "cx3_restore_race.an_epoch_ends_only_when_the_card_has_stopped",
             "core/health.c",
             {"smp_store_release(&dev->epoch, dev->epoch + 1);": "",
              "for (vector = 0;": "dev->epoch++; for (vector = 0;"}),
    Mutation("a command's epoch",
             "cx3_restore.what_a_process_owns_stays_behind", "core/cmd.c",
             {"if (cx3_cmd_is_outdated(dev, command))": "if (0)"}),
    Mutation("holding sends in a restore",
             "cx3_restore_race.posts_and_arms_stay_from_the_card",
             "verbs/rewind.c", {"qp->sq.capacity = 0;": ""}),
    Mutation("holding receives in a restore",
             "cx3_restore_race.posts_and_arms_stay_from_the_card",
             "verbs/rewind.c",
             {"cx3_db_record_hold(&qp->hw.db);":
              "cx3_db_record_post(&qp->hw.db, 0);"}),
    Mutation("pausing polls in a restore",
             "cx3_restore_race.posts_and_arms_stay_from_the_card",
             "verbs/backlog.c",
             {"cx3_ib_cq_set_detours(cq, CX3_DETOUR_PAUSED);": ""}),
    Mutation("the backlog before the ring",
             "cx3_restore.a_connection_ends_with_every_completion",
             "verbs/backlog.c",
             {"(CX3_DETOUR_PAUSED | CX3_DETOUR_BACKLOG)":
              "CX3_DETOUR_PAUSED"}),
    Mutation("the ring after the backlog",
             "cx3_restore.a_short_poll_has_emptied_backlog_and_ring",
             "verbs/backlog.c", {"wc = cx3_poll_ring(cq, wc, end);": ""}),
    Mutation("purging the backlog", "cx3_restore.destroy_purges_the_backlog",
             "verbs/qp_cq.c", {"cx3_backlog_purge(cq, &qp->ibqp);": ""}),
    Mutation("holding a CQ that has a backlog",
             "cx3_restore.only_software_announces_a_backlog", "verbs/flush.c",
             {"if (cx3_backlog_length(cq)) return cx3_cq_take_arm(&cq->hw);":
              ""}),
    Mutation("a restored CQ's arm sequence",
             "cx3_restore.an_idle_cq_stays_armed", "core/cq.c",
             {"WRITE_ONCE(cq->events, 0);": ""}),
    Mutation("dropping the restore's own events",
             "cx3_restore.the_last_wqe_comes_once", "core/event.c",
             {"if (READ_ONCE(qp->restored_in_error))": "if (0)"}),
    Mutation("leaving a failed QP in ERR",
             "cx3_restore.a_qp_that_has_failed_stays_so", "verbs/rewind.c",
             {"if (has_failed(qp)) return false;": ""}),
    Mutation("flushing only a card that is given up",
             "cx3_restore.only_giving_up_flushes_a_datagram_qp",
             "core/upkeep.c", {"if (!cx3_is_recovering(dev))": ""}),
    Mutation("emptying a ring after a failed restore",
             "cx3_restore.each_command_of_a_restore_may_fail",
             "verbs/restore.c", {"cx3_cq_empty_ring(&cq->hw);": ";"}),
]

_OVERRUNS = [
    *(Mutation(f"draining the asynchronous EQ, in {file}",
               "cx3_handler.destroy_drains_the_asynchronous_eq", file,
               {f"cx3_eq_drain(cx3_async_eq({dev}));": ""})
      for file, dev in (("core/qp.c", "qp->dev"), ("core/cq.c", "dev"),
                        ("core/srq.c", "dev"))),
    Mutation("waiting for the EQ to grow",
             "cx3_overrun.a_process_gets_no_queue_without_room", "core/eq.c",
             {"if (share == CX3_FOR_KERNEL)": ""}),
    Mutation("emptying the old ring",
             "cx3_overrun.growth_loses_no_event", "core/upkeep.c",
             {"cx3_eq_drain_locked(eq);": ""}),
    Mutation("freezing the EQ",
             "cx3_overrun.a_replay_keeps_the_interrupt_out", "core/upkeep.c",
             {"WRITE_ONCE(eq->frozen, true);": ""}),
    Mutation("asking whether a CQ has fired",
             "cx3_overrun.armed_cqs_hear_of_lost_completions", "core/replay.c",
             {"&& has_fired(cq)": "&& (has_fired(cq) || true)"}),
    Mutation("refusing to guess whether a CQ has fired",
             "cx3_overrun.a_cq_that_may_have_fired_fails_the_card",
             "core/replay.c",
             {"!answered(cq->dev, cx3_cq_query(cq, &context))":
              "cx3_cq_query(cq, &context)"}),
    *(Mutation(f"refusing to guess {a} {queue.upper()}'s lost events",
               f"cx3_overrun.{a}_{queue}_of_unknown_state_fails_the_card",
               "core/replay.c",
               {f"!answered(dev, cx3_{queue}_query(": f"(cx3_{queue}_query("})
      for a, queue in (("a", "cq"), ("an", "srq"), ("a", "qp"))),
    Mutation("a replay when the old ring's state is unknown",
             "cx3_overrun.an_old_ring_of_unknown_state_counts_as_overrun",
             "core/upkeep.c", {"(overrun || err)": "overrun"}),
    Mutation("a replay's test for a queue of an earlier epoch",
             "cx3_restore.what_a_process_owns_stays_behind", "core/replay.c",
             {"return cx3_in_firmware(dev, object) &&": "return"}),
    Mutation("looking in the new ring",
             "cx3_overrun.an_event_in_the_new_ring_comes_once",
             "core/replay.c",
             {"cq->event_lost = false;": ""}),
    Mutation("eq_sem, in creating a CQ",
             "cx3_overrun.a_half_made_cq_moves_too", "core/cq.c",
             {"guard(rwsem_read)(&dev->eq_sem); err": "err"}),
    Mutation("eq_sem, in destroying a CQ",
             "cx3_overrun.a_closed_cq_is_not_moved", "core/cq.c",
             {"scoped_guard(rwsem_read, &dev->eq_sem)": ""}),
    Mutation("replaying an event only once",
             "cx3_overrun.lost_qp_events_come_once", "base/table.c",
             {"clear_bit(event, &object->awaited); set_bit(": "set_bit(",
              "test_and_clear_bit(": "test_bit("}),
]

_SHARING = [
    Mutation("the rest of a freed number",
             "cx3_numbers.a_number_stays_away", "base/numbers.c",
             {"if (numbers->round_length) xa_set_mark(":
              "if (false) xa_set_mark("}),
    Mutation("the kernel's numbers",
             "cx3_numbers.processes_leave_a_share_to_the_kernel",
             "base/numbers.c",
             {"available <= kept": "available <= 0 * kept"}),
    Mutation("the kernel's MTT entries",
             "cx3_memory.the_kernel_has_entries_of_its_own", "core/mtt.c",
             {"share == CX3_FOR_KERNEL &&": ""}),
    Mutation("a page list's spare entry",
             "cx3_memory.page_lists_stay_clear_of_a_page_end", "verbs/mr.c",
             {"(mr->max_pages + 1)": "mr->max_pages"}),
    Mutation("the domain of plain SRQs",
             "cx3_recv.a_plain_srq_is_in_no_xrc_domain", "core/srq.c",
             {"dev->profile.plain_srq_xrcdn": "0"}),
    Mutation("counting attachments",
             "cx3_mcast.each_attachment_has_its_detach", "verbs/mcast.c",
             {"attachment->count++;": ""}),
]

_FRONT_ENDS = [
    Mutation("aligning a range of numbers",
             "cx3_numbers.ranges_are_aligned_and_avoid_taken_numbers",
             "base/numbers.c",
             {"round_down(numbers->limit - kept_from(numbers, share), count)":
              "numbers->limit"}),
    Mutation("a CQ's exact vector",
             "cx3_queues.a_cq_gets_its_exact_vector_or_none", "core/eq.c",
             {"(exact ? 1 : count)": "count"}),
    Mutation("telling every front end",
             "cx3_queues.events_reach_the_callbacks", "core/event.c",
             {"frontend->ops->port_event(frontend, port, event);":
              "{ frontend->ops->port_event(frontend, port, event); break; }"}),
    Mutation("leaving another front end's QPs alone",
             "cx3_queues.each_front_end_flushes_only_its_own_queues",
             "verbs/qp.c",
             {"hw->object.deliver != deliver_qp_event": "false"}),
]

_FAST_PATHS = [
    Mutation("stamping after a long WQE",
             "cx3_send.the_prefetch_meets_only_stamps", "verbs/send.c",
             {"qp->needs_stamps = true;": ";"}),
    Mutation("the end of a page list",
             "cx3_send.page_lists_take_what_fits", "verbs/mr.c",
             {"pages > room": "pages > room + 1"}),
    Mutation("events without allocation",
             "cx3_fast_path.work_and_events_allocate_nothing", "verbs/qp.c",
             {"if (ibqp->event_handler)":
              "kfree(kzalloc(1, GFP_KERNEL)); if (ibqp->event_handler)"}),
    Mutation("polling without a reference",
             "cx3_fast_path.poll_takes_no_reference", "verbs/poll.c",
             {"cx3_pause(cq->hw.dev, CX3_PAUSE_POLL);":
              "refcount_inc(&qp->hw.object.refs);"
              "cx3_pause(cq->hw.dev, CX3_PAUSE_POLL); cx3_qp_put(&qp->hw);"}),
]

_ETHERNET = [
    Mutation("checking a frame's length",
             "cx3_netdev.false_receives_are_counted_and_dropped", "eth/rx.c",
             {"length > channel->rq.longest": "length > 1023"}),
    Mutation("the limit of a copied receive",
             "cx3_netdev.only_a_copied_frame_leaves_its_buffer_in_the_ring",
             "eth/rx.c",
             {"length <= CX3_COPYBREAK": "length < CX3_COPYBREAK"}),
    Mutation("checking that a send is outstanding",
             "cx3_netdev.false_send_completions_free_nothing", "eth/tx.c",
             {"last - tail >= head - tail ||": "",
              "if (unlikely(tail != last))": "if (0)"}),
    Mutation("the lap in a stamp",
             "cx3_netdev.each_block_gets_the_stamp_of_its_own_lap", "eth/tx.c",
             {"stamp(sq, first + i);": "stamp(sq, (first + i) & 127);"}),
    Mutation("the headroom of an Ethernet ring",
             "cx3_netdev.a_full_ring_leaves_the_prefetch_its_stamps",
             "eth/tx.c", {"cx3_headroom(ilog2(CX3_CHUNK_SIZE))": "1"}),
    Mutation("padding a tiny frame", "cx3_netdev.a_tiny_frame_is_padded",
             "eth/tx.c", {"sent->bytes < CX3_MIN_SEND_LENGTH": "0"}),
    Mutation("the limit of a copied frame",
             "cx3_netdev.short_frames_are_copied_into_the_wqe", "eth/tx.c",
             {"length <= CX3_FIRST_INLINE": "length < CX3_FIRST_INLINE"}),
    Mutation("restarting after a failed send",
             "cx3_netdev.a_failed_send_restarts_the_queues", "eth/tx.c",
             {"cx3_eth_ring_failed(&sq->ring, cqe);": ""}),
    Mutation("watching an XDP ring",
             "cx3_netdev.a_stalled_xdp_ring_restarts_the_queues",
             "eth/control.c",
             {"!cx3_eth_sq_has_stalled(&queues->channels[i]->xdp_sq))":
              "true)"}),
    Mutation("going back to the old frame size",
             "cx3_netdev.each_command_of_a_change_may_fail", "eth/control.c",
             {"use_queues(eth, old, &old_layout);":
              "use_queues(eth, old, layout);"}),
    Mutation("the epoch of a channel's arm",
             "cx3_netdev.doorbells_stay_silent_until_the_queues_restart",
             "eth/channel.c",
             {"!cx3_runs_in_epoch(channel->dev, channel->epoch)": "0"}),
    Mutation("starting the port's counters anew",
             "cx3_netdev.counters_outlast_a_wrap_and_a_reset", "eth/stats.c",
             {"memset(eth->stats.last, 0, sizeof(eth->stats.last));": ""}),
]

MUTATIONS = (_REFERENCES + _DESTROYING_A_QP + _DESTROYING_A_CQ + _RESIZE
             + _ARMING + _FAILURE + _RESTORING + _OVERRUNS + _SHARING
             + _FRONT_ENDS + _FAST_PATHS + _LOCKS + _ETHERNET)
