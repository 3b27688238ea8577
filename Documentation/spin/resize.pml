/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Two resizes of a kernel CQ against a consumer that polls until empty, arms
 * and sleeps, while the card writes numbered completions.
 *
 * Each switch leaves out a step, and must lead to the bug beside it:
 *
 *	WITHOUT_RESIZE_MUTEX		WRONG_COMPLETION
 *	WITHOUT_EARLY_PUBLISH		NO_RING
 *	WITHOUT_RETRACT			USE_AFTER_FREE
 *	WITHOUT_MARKER_TEST		WRONG_COMPLETION
 *	WITHOUT_CONTINUING		FALSE_EMPTY
 *	WITHOUT_SWITCHED_TEST		NO_MARKER
 *	WITHOUT_COPY_LOCK		NO_RING
 *	WITHOUT_COPY			WRONG_COMPLETION
 *	WITHOUT_NEW_OWNER		FALSE_EMPTY
 *	WITHOUT_RECORD_UPDATE		FALSE_OVERRUN
 *	WITHOUT_SEQUENCE		LOST_WAKE_UP
 *	WITHOUT_SEQUENCE_FIRST		LOST_WAKE_UP
 */
#include "common.h"

#define LARGEST		8
#define COMPLETIONS	3
#define BATCH		2
#define RESIZERS	2
#define NONE		255
#define MARKER		15

hidden byte USE_AFTER_FREE, NO_RING, NO_MARKER, WRONG_COMPLETION, FALSE_EMPTY, FALSE_OVERRUN,
	    LOST_WAKE_UP;

typedef Entry {
	unsigned number : 4;
	bit owner
};

/* A ring that is not allocated has no slots. */
typedef Ring {
	Entry slot[LARGEST];
	byte size
};

/* Each resizer has the ring of its own index. */
Ring ring[RESIZERS + 1];
bool started, first_has_begun;

/* The card. */
byte card_ring = RESIZERS, producer, armed_sequence, fired_sequence, events;
bool armed;

/* The driver. "record" is the consumer counter that the card reads. */
byte current = RESIZERS, next = NONE, consumer, record, sequence = 1;
bool cq_locked, resize_locked, woken;

/* Known only to the checks: completions written, polled, and returned from a poll. */
byte written, polled, returned;

#define entry(r, counter)	ring[r].slot[(counter) % ring[r].size]
#define present(r, counter)	(entry(r, counter).owner == lap(counter, ring[r].size))

inline allocate_ring(r)
{
	if
	:: ring[current].size != LARGEST / 4 -> ring[r].size = LARGEST / 4
	:: ring[current].size != LARGEST / 2 -> ring[r].size = LARGEST / 2
	:: ring[current].size != LARGEST -> ring[r].size = LARGEST
	fi
}

inline fire()
{
	armed = false;
	fired_sequence = armed_sequence;
	armed_sequence = 0;
	events++
}

inline write_entry(value)
{
	entry(card_ring, producer).number = value;
	entry(card_ring, producer).owner = lap(producer, ring[card_ring].size);
	producer++
}

inline card_takes_ring(r)
{
	card_ring = r;
	for (i : producer .. producer + ring[r].size - 1) {
		entry(r, i).owner = absent(i, ring[r].size)
	}
	i = 0
}

/* The consumer's duty: keep fewer requests outstanding than the ring has slots. */
active proctype card()
{
	started;
end:	do
	:: d_step {
		written < COMPLETIONS && written - returned < ring[card_ring].size - 1 ->
		forbid(FALSE_OVERRUN, producer - record >= ring[card_ring].size);
		written++;
		write_entry(written);
		if
		:: armed -> fire()
		:: else
		fi
	}
	od
}

inline resize_command(r, accepted)
{
	atomic {
		if
		:: producer - record < ring[r].size && producer - record < ring[card_ring].size ->
			write_entry(MARKER);
			card_takes_ring(r);
			accepted = true;
			/* Nobody knows whether the marker raises an event. */
			if
			:: armed -> fire()
			:: true
			fi
		/* Firmware may refuse for reasons of its own, too. */
		:: true
		fi
	}
}

inline arm_doorbell(arm_sequence, arm_counter)
{
	if
	:: arm_sequence != fired_sequence ->
		armed = true;
		armed_sequence = arm_sequence;
		if
		:: producer > arm_counter -> fire()
		:: else
		fi
	:: else
	fi
}

active proctype interrupt()
{
end:	do
	:: events > 0 ->
#if defined(WITHOUT_SEQUENCE)
		d_step { events--; woken = true }
#elif defined(WITHOUT_SEQUENCE_FIRST)
		d_step { events--; woken = true };
		sequence = (sequence + 1) % 4
#else
		d_step { events--; sequence = (sequence + 1) % 4 };
		woken = true
#endif
	od
}

inline switch_rings()
{
	forbid(NO_RING, next == NONE);
	consumer++;
	current = next;
	next = NONE
}

#ifndef WITHOUT_MARKER_TEST
#define at_marker	(entry(current, consumer).number == MARKER)
#else
#define at_marker	false
#endif

inline poll_cq(count)
{
	d_step { !cq_locked -> cq_locked = true; count = 0; owed = written };
	do
	:: d_step { count < BATCH && present(current, consumer) && at_marker -> switch_rings() };
#ifdef WITHOUT_CONTINUING
		break
#endif
	:: d_step {
		count < BATCH && present(current, consumer) && !at_marker ->
		polled++;
		forbid(WRONG_COMPLETION, entry(current, consumer).number != polled);
		consumer++;
		count++
	}
	:: count == BATCH || !present(current, consumer) -> break
	od;
	atomic {
		forbid(FALSE_EMPTY, count < BATCH && polled < owed);
		owed = 0;
		record = consumer;
		returned = polled;
		unlock(cq_locked)
	}
}

active proctype sleeper()
{
	byte count, owed, arm_sequence, arm_counter;

	started;
	do
	:: poll_cq(count);
		if
		:: count == BATCH
		/* Without the driver's lock, to show that a stale counter does no harm. */
		:: d_step { count < BATCH -> count = 0; arm_sequence = sequence; arm_counter = consumer };
			d_step { arm_doorbell(arm_sequence, arm_counter); arm_sequence = 0; arm_counter = 0 };
			if
			:: d_step { woken -> woken = false }
			:: timeout -> break
			fi
		fi
	od;
	forbid(LOST_WAKE_UP, polled != COMPLETIONS)
}

inline free_ring(r)
{
	atomic {
		forbid(USE_AFTER_FREE, r == current || r == next || r == card_ring);
		ring[r].size = 0;
		for (i : 0 .. LARGEST - 1) {
			ring[r].slot[i].number = 0;
			ring[r].slot[i].owner = 0
		}
		i = 0
	}
}

/* Each unread entry moves one count forward, to close up over the marker. */
inline copy_unread(from, to)
{
	i = consumer;
	do
	:: d_step {
		present(from, i) && entry(from, i).number != MARKER ->
#ifndef WITHOUT_COPY
		entry(to, i + 1).number = entry(from, i).number;
#ifndef WITHOUT_NEW_OWNER
		entry(to, i + 1).owner = lap(i + 1, ring[to].size);
#else
		entry(to, i + 1).owner = entry(from, i).owner;
#endif
#endif
		i++
	}
	:: !present(from, i) -> forbid(NO_MARKER, true)
	:: present(from, i) && entry(from, i).number == MARKER -> break
	od;
	atomic {
		i = 0;
		switch_rings();
#ifndef WITHOUT_RECORD_UPDATE
		record = consumer
#endif
	}
}

inline finish_resize(old, new)
{
#ifndef WITHOUT_COPY_LOCK
	lock(cq_locked);
#endif
#ifdef WITHOUT_EARLY_PUBLISH
	next = new;
#endif
	if
#ifndef WITHOUT_SWITCHED_TEST
	/* A poll has met the marker. */
	:: next == NONE
#endif
	:: else -> copy_unread(old, new)
	fi;
#ifndef WITHOUT_COPY_LOCK
	unlock(cq_locked)
#endif
}

proctype resizer(byte new)
{
	byte old, i;
	bool accepted;

	atomic {
#ifndef WITHOUT_RESIZE_MUTEX
		/* The two are alike, so they may as well go in this order. */
		!resize_locked && (new == 0 || first_has_begun) ->
		resize_locked = true;
		first_has_begun = true;
#endif
		allocate_ring(new)
	}
	d_step {
		!cq_locked ->
		old = current;
#ifndef WITHOUT_EARLY_PUBLISH
		next = new
#endif
	}
	resize_command(new, accepted);
	if
	:: accepted ->
		finish_resize(old, new);
		free_ring(old)
	:: else ->
#ifndef WITHOUT_RETRACT
		d_step { !cq_locked -> next = NONE };
#endif
		free_ring(new)
	fi;
	atomic { unlock(resize_locked); old = 0; accepted = false }
}

/* The first ring has any size, and any position in a lap of the largest. */
init {
	byte i;

	atomic {
		allocate_ring(current);
		select(producer : 0 .. LARGEST - 1);
		consumer = producer;
		record = producer;
		card_takes_ring(current);
		started = true;
		run resizer(0);
		run resizer(1)
	}
}
